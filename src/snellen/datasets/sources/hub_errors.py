"""Why a data set didn't come from the Hub, and what to do."""


def explain(id_: str, error: Exception) -> str:
    cause = str(error.__cause__ if not str(error) else error).strip().partition("\n")[0]
    if "gated" in str(error).lower():
        return (
            f"{id_} is gated. Accept its terms at https://huggingface.co/datasets/{id_}, then "
            "run `hf auth login` or set HF_TOKEN."
        )
    if "scripts are no longer supported" in cause:
        advice = "Snellen never runs a data set's code: pass its files with --data."
    elif isinstance(error, ConnectionError) or _is_network_fault(error):
        advice = "Run `snellen fetch` where there is a network, or pass a local copy with --data."
    else:
        advice = "Check its name, and HF_TOKEN if it is private, or pass a local copy with --data."
    return f"{id_} couldn't be loaded: {cause.rstrip('.')}. {advice}"


def _is_network_fault(error: Exception) -> bool:
    """Check by class name, since the Hub client's HTTP library differs between versions."""
    names = {kind.__name__ for kind in type(error).__mro__}
    return bool(names & {"TransportError", "ConnectionError", "Timeout"})
