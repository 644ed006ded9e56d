class SecondLook:
    def __init__(self, arrays, encoders):
        pass

    def __call__(self, findings, source, query):
        return findings
