from thence.calls import NetworkHandle, Mode


class BayesMethods(NetworkHandle[Mode]):
    pass
