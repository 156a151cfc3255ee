from thence.calls import KnowledgeBaseHandle, Mode, NetworkHandle


class DefinitionMethods(KnowledgeBaseHandle[Mode]):
    pass


class ModelMethods(NetworkHandle[Mode]):
    pass
