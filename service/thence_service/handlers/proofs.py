"""The messages for the prover's judgements."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from thence.errors import LimitExceeded, Timeout
from thence.terms import Term as PrologTerm
from thence.v1 import formula_pb2, logic_pb2
from thence.v1 import proof_pb2 as pb
from thence.wire.errors import position_message
from thence.wire.terms import fill_term, term_message
from thence_kb.budget import check
from thence_kb.logic.clauses import Clause
from thence_kb.logic.formulas import Sentence
from thence_kb.logic.notation import Notation
from thence_kb.logic.prolog_terms import to_prolog
from thence_kb.logic.proofs import Line, Proof
from thence_kb.logic.results import Judgement, Progress
from thence_kb.logic.structures import Row, Signature, Structure
from thence_kb.logic.terms import Term, room_to_recurse
from thence_service.handlers.pictures import picture_message

_MAX_LEFT_OUT = 1000


def judgement_message(judgement: Judgement, forms: logic_pb2.ProofForms) -> pb.Judgement:
    notation = judgement.notation
    message = pb.Judgement(
        verdict=pb.Verdict.Value(f"VERDICT_{judgement.verdict.name}"),
        szs_status=judgement.szs_status,
        has_all_answers=judgement.has_all_answers,
        warnings=judgement.warnings,
        effort=effort_message(judgement.progress),
    )
    for predicate, position, cause in judgement.left_out[:_MAX_LEFT_OUT]:
        message.left_out.add(predicate=predicate, position=position_message(position), cause=cause)
    with room_to_recurse():
        ends = _add_proof(message, judgement, forms)
        for answer, step in zip(judgement.answers, chain(ends, [0] * len(judgement.answers)), strict=False):
            alternatives = [_alternative(values, notation) for values in answer.alternatives]
            message.answers.add(alternatives=alternatives, step=step)
        message.clash.extend(sentence_message(sentence, notation) for sentence in judgement.clash)
    if judgement.countermodel:
        message.countermodel.CopyFrom(_model(judgement.countermodel, notation))
    return message


def effort_message(progress: Progress) -> pb.ProverEffort:
    effort = progress.effort
    message = pb.ProverEffort(
        input_clauses=effort.clauses, generated_clauses=effort.generated, model_size=effort.model_size
    )
    message.elapsed.FromNanoseconds(int(progress.seconds * 1e9))
    return message


def sentence_message(sentence: Sentence, notation: Notation) -> pb.QuotedSentence:
    position = position_message(sentence.position)
    return pb.QuotedSentence(text=notation.sentence(sentence), position=position, name=sentence.name)


def literal_messages(
    clause: Clause, notation: Notation, variable: Callable[[int], str] = Notation.variable
) -> Iterator[formula_pb2.ClauseLiteral]:
    for positive, atom in clause:
        message = formula_pb2.ClauseLiteral(is_negative=not positive)
        fill_term(message.atom, to_prolog(atom, variable, notation.own_name))
        yield message


def _add_proof(message: pb.Judgement, judgement: Judgement, forms: logic_pb2.ProofForms) -> list[int]:
    """Returns the step at which each refutation ends. Running out of time here does not lose the verdict."""
    if not judgement.refutations or (forms.omit_steps and not forms.HasField("picture")):
        return []
    try:
        proof = Proof(judgement.refutations, judgement.notation)
        for line in () if forms.omit_steps else proof.lines:
            check()
            _fill_step(message.steps.add(), line, proof, judgement.notation)
        for step, text in zip(message.steps, proof.tstp() if forms.tstp else (), strict=False):
            step.tstp = text
    except Timeout:
        del message.steps[:]
        message.warnings.append("the proof was checked, but there was no time left to write it out")
        return []
    if forms.HasField("picture"):
        try:
            message.picture.CopyFrom(picture_message(proof.graph(), forms.picture))
        except (LimitExceeded, Timeout) as fault:
            message.warnings.append(f"the proof is not drawn: {fault}")
    return [proof.numbers[found.conclusion] for found in judgement.refutations]


def _fill_step(step: pb.ProofStep, line: Line, proof: Proof, notation: Notation) -> None:
    step.number, step.text, step.reason = line.number, proof.statement(line), proof.reason(line)
    step.rule = pb.ProofRule.Value(f"PROOF_RULE_{line.rule.name}")
    for place, number in enumerate(line.parents):
        parent = step.parents.add(number=number)
        for variable, term in line.unifier[place].items() if line.unifier else ():
            fill_term(parent.substitution[notation.variable(variable)], _value(term, notation))
    if line.clause is not None:
        step.is_clause = True
        step.literals.extend(literal_messages(line.clause, notation))
    if line.sentence and not line.parents:
        step.name = line.sentence.name
        step.position.file, step.position.line, step.position.column = line.sentence.position


def _value(term: Term, notation: Notation) -> PrologTerm:
    return to_prolog(term, notation.variable, notation.own_name)


def _alternative(values: dict[str, Term], notation: Notation) -> pb.AnswerAlternative:
    return pb.AnswerAlternative(
        bindings=[
            pb.AnswerBinding(
                variable=name, text=notation.term(term), value=term_message(_value(term, notation))
            )
            for name, term in values.items()
        ]
    )


def _model(structure: Structure, notation: Notation) -> pb.FiniteModel:
    def table(signature: Signature, rows: Sequence[Row], is_function: bool) -> pb.ModelTable:
        symbol, arity = signature
        name = notation.symbol(symbol, is_constant=is_function and not arity)
        return pb.ModelTable(name=name, arity=arity, row_count=len(rows), elements=chain.from_iterable(rows))

    model = pb.FiniteModel(size=structure.size)
    for signature, values in structure.functions.items():
        model.functions.append(table(signature, [(*row, values[row]) for row in sorted(values)], True))
    for signature, rows in structure.predicates.items():
        model.predicates.append(table(signature, sorted(rows), False))
    return model
