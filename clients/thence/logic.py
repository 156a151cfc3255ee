from thence.calls import KnowledgeBaseHandle, Mode


class LogicMethods(KnowledgeBaseHandle[Mode]):
    pass
