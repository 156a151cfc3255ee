"""The compiled given-clause loop.

All its state is one array of 32-bit words, called `m` everywhere. A term, clause or index node is an
address in it, and a field is an offset: `m[clause + STATUS]`. So a call passes one pointer, nothing is
reference-counted, and a search is suspended, moved or inspected by handling that array.

From the bottom up: `layout` and `memory`; `terms`, `unification` and `ordering`; `clauses` and `index`;
`rewriting`, `subsumption`, `permutations` and `simplification`; `passive`, `selection` and `active`; `sat`
and `splitting`; `admission`, `backward` and `inference`; `loop`.
"""
