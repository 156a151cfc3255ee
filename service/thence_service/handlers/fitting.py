from collections.abc import Iterable, Sequence

from thence.v1 import fitting_pb2 as pb
from thence_kb.learning import stored
from thence_kb.learning.hypotheses import Hypothesis, Weighing, weigh
from thence_kb.learning.outcomes import Sample
from thence_kb.learning.tied.fitting import Fit, fit
from thence_kb.learning.tied.model import Component, Setting, TiedModel
from thence_kb.networks.model import Floats
from thence_service.handlers import learners
from thence_service.worker.context import Context


def fit_formulas(context: Context, request: pb.FitFormulasRequest) -> pb.FitFormulasResponse:
    with learners.reporting(context, pb.FitFormulasResponse):
        return pb.FitFormulasResponse(result=_fit_message(_fit(request.problem)))


def learn_formulas(context: Context, request: pb.LearnFormulasRequest) -> pb.LearnFormulasResponse:
    stored.displaced(context.kb, request.name)
    with learners.reporting(context, pb.LearnFormulasResponse):
        result = _fit(request.problem)
    context.write(stored.storing(context.kb, stored.network_source(result.network(request.name))))
    return pb.LearnFormulasResponse(result=_fit_message(result))


def weigh_hypotheses(context: Context, request: pb.WeighHypothesesRequest) -> pb.WeighHypothesesResponse:
    return pb.WeighHypothesesResponse(result=_weights_message(_weigh(request.problem)))


def learn_hypotheses(context: Context, request: pb.LearnHypothesesRequest) -> pb.LearnHypothesesResponse:
    stored.displaced(context.kb, request.name)
    result = _weigh(request.problem)
    context.write(stored.storing(context.kb, stored.network_source(result.network(request.name))))
    return pb.LearnHypothesesResponse(result=_weights_message(result))


def _fit(problem: pb.FormulaProblem) -> Fit:
    components = [
        Component({outcome.name: outcome.formula for outcome in each.outcomes}, each.name, each.weight or "1")
        for each in problem.components
    ]
    settings = {name: Setting(**learners.fields_set(each)) for name, each in problem.parameters.items()}
    samples = [_sample(sample.counts, sample.component) for sample in problem.samples]
    return fit(TiedModel(components, settings), samples, learners.read_em(problem.em), problem.seed)


def _weigh(problem: pb.HypothesisProblem) -> Weighing:
    hypotheses = [
        Hypothesis(each.name, each.prior, {outcome.name: outcome.value for outcome in each.outcomes})
        for each in problem.hypotheses
    ]
    return weigh(hypotheses, _sample(problem.observed))


def _sample(counts: Iterable[pb.OutcomeCount], component: str = "") -> Sample:
    return Sample([(tuple(each.outcomes), each.count) for each in counts], component)


def _fit_message(result: Fit) -> pb.FormulaFit:
    model = result.model
    return pb.FormulaFit(
        parameters=_named(model.parameters, result.run.parameters),
        steps=[value for step in result.steps for value in step.tolist()],
        components=[
            pb.FormulaFit.Component(
                name=name,
                weight=result.weights[at],
                probabilities=_named(model.outcomes, result.table[at]),
                expected_counts=_named(model.outcomes, result.expected_counts[at]),
            )
            for at, name in enumerate(model.components)
        ],
        em=learners.em_report(result.run, result.run_log_likelihoods),
    )


def _weights_message(result: Weighing) -> pb.HypothesisWeights:
    return pb.HypothesisWeights(
        posterior=_named(result.hypotheses, result.posterior),
        log_likelihoods=_named(result.hypotheses, result.log_likelihoods),
        maximum_likelihood=result.maximum_likelihood,
        maximum_a_posteriori=result.maximum_a_posteriori,
        prediction=_named(result.outcomes, result.prediction),
        log_evidence=result.log_evidence,
    )


def _named(names: Sequence[str], values: Floats) -> list[pb.NamedNumber]:
    return [
        pb.NamedNumber(name=name, value=value) for name, value in zip(names, values.tolist(), strict=True)
    ]
