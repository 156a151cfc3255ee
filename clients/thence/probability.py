from thence.calls import KnowledgeBaseHandle, Mode


class ProbabilityMethods(KnowledgeBaseHandle[Mode]):
    pass
