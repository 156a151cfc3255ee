from thence.calls import KnowledgeBaseHandle, Mode


class LearningMethods(KnowledgeBaseHandle[Mode]):
    pass
