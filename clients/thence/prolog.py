from thence.calls import KnowledgeBaseHandle, Mode


class PrologMethods(KnowledgeBaseHandle[Mode]):
    pass
