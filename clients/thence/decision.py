from thence.calls import NetworkHandle, Mode


class DecisionMethods(NetworkHandle[Mode]):
    pass
