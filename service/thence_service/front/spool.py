"""A stream of requests goes to disk before any work starts, so a slow sender holds up no one."""

from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from thence.errors import Reason, error
from thence_service.front.call import Call


def spool(call: Call, parts: Iterable[bytes], file: IO[bytes], most_mib: int) -> None:
    try:
        for part in parts:
            file.write(part)
            if file.tell() > most_mib << 20:
                raise error(Reason.TOO_LARGE, f"{call.method.name} takes at most {most_mib} MiB in one call")
        file.flush()
    except OSError as fault:
        with suppress(OSError):  # closing tries the same write again
            file.close()
        raise error(Reason.STORE_FULL, f"the server cannot hold the upload: {fault.strerror}") from None
    # gRPC may end a cancelled stream as if it were whole. After one more operation on the call it knows.
    call.context.send_initial_metadata(())
    call.check()
