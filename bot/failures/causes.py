"""Recognises the log lines that show a build or infrastructure failure."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import takewhile


class Cause(IntEnum):
    """If a step shows several causes, the highest explains the rest: a full disk stops the compiler, and so make."""

    BUILD_STOPPED = 1
    ENVIRONMENT = 2  # This is often retried or harmless, so it counts only if nothing succeeds after it.
    COMPILER = 3
    EXHAUSTED = 4
    RUNNER_LOST = 5


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for line in text.strip().splitlines() for phrase in line.split(" | "))


NO_DEVICE = _phrases("""
    no ROCm-capable device | hipErrorNoDevice | No HIP GPUs are available | Unable to open /dev/kfd
    ROCk module is NOT loaded | amdgpu not found in modules | No AMD GPU | hsa_init failed
    no CUDA-capable device | cudaErrorNoDevice | CUDA_ERROR_NO_DEVICE | No CUDA GPUs are available
    Found no NVIDIA driver | NVIDIA-SMI has failed | Failed to initialize NVML | driver version is insufficient
    No devices were found | Unable to determine the device handle | has fallen off the bus
    uncorrectable ECC error | busy or unavailable | No device of requested type available
    CUDA driver initialization failed | system not yet initialized | CUDA_ERROR_SYSTEM_NOT_READY
    unsupported display driver | SystemDriverMismatch | SYSTEM_DRIVER_MISMATCH | Driver/library version mismatch
    ErrorInsufficientDriver | forward compatibility was attempted | CUDA unknown error - this may be due
    NVIDIA driver on your system is too old | cudaErrorSystemNotReady
""")
# A test can get these errors by its own fault, as after a fork, so they count only from the driver's first call.
_FIRST_CALLS = (
    "cuInit",
    "cuDeviceGetCount",
    "cudaGetDeviceCount",
    "hipInit",
    "hipGetDeviceCount",
    "nvmlInit",
    "zeInit",
)
_DRIVER_FAILED = re.compile(
    rf"(?:{'|'.join(_FIRST_CALLS)}).{{0,120}}(?i:initiali[sz]ation ?error|not.?initiali[sz]ed|uninitiali[sz]ed"
    r"|unknown.?error|error.?unknown)"
    rf"|(?:{'|'.join(_FIRST_CALLS)})\S{{0,40}} (?:failed|returned (?:error|[1-9]))|[Ff]ailed call to cuInit"
)
_NOT_STARTED = _phrases("""
    initialization error | ErrorInitializationError | CUDA_ERROR_NOT_INITIALIZED | Failed to initialize CUDA
    failed to initialize CUDA | libcuda.so.1: cannot open
""")
DISK_FULL = _phrases("""
    No space left on device | no space left on device | not enough space on the disk | Disk quota exceeded | ENOSPC
""")
_OUT_OF_MEMORY = _phrases("""
    Out of memory: Kill | oom-kill | OOMKilled | Killed signal terminated program | unable to execute command: Killed
    internal compiler error: Killed | terminated with signal 9 | virtual memory exhausted | Cannot allocate memory
    LLVM ERROR: out of memory | compiler is out of heap space | java.lang.OutOfMemoryError | Server terminated abruptly
""")
_NETWORK = _phrases("""
    Could not resolve host | Temporary failure in name resolution | Temporary failure resolving | no such host
    Name or service not known | Connection timed out | Connection reset by peer | connection reset by peer
    Connection refused | Network is unreachable | No route to host | TLS handshake timeout | i/o timeout
    Failed to connect to | curl: ( | ECONNRESET | ETIMEDOUT | ECONNREFUSED | EAI_AGAIN | ENOTFOUND | socket hang up
    fatal: unable to access | fatal: early EOF | RPC failed; | remote end hung up unexpectedly | E: Failed to fetch
    Max retries exceeded with url | ReadTimeoutError | Read timed out | IncompleteRead | urlopen error | CondaHTTPError
    502 Bad Gateway | 503 Service | 504 Gateway | 500 Internal Server Error | HTTP Error 5 | 429 Too Many Requests
    rate limit exceeded | toomanyrequests | Error downloading | Failed to download | Unable to download
    Could not connect to the endpoint | Could not load credentials | Unable to locate credentials
    Failed to CreateArtifact | Failed to FinalizeArtifact | Could not get lock | Hash Sum mismatch
    Failed to resolve action download info | An action could not be found at the URI | HttpClient.Timeout
    does not indicate success: 5 | does not indicate success: 429 | Can't use 'tar -xzf' extract archive
""")
_HOST = _phrases("""
    Error response from daemon | Cannot connect to the Docker daemon | Docker pull failed | Docker start fail
    failed to start containers | manifest unknown | pull access denied | OCI runtime | nvidia-container-cli:
    ImagePullBackOff | ErrImagePull | pod failed to come online | Stale file handle
    Input/output error | Read-only file system | EACCES: permission denied | GPU Hang | GPU reset
    HSA_STATUS_ERROR_OUT_OF_RESOURCES | failed to create job pod | [runner-container-hooks] FATAL
    Job failed (system failure)
""")
_RUNNER_LOST = _phrases("""
    runner has received a shutdown signal | lost communication with the server | We stopped hearing from agent
    agent has received a shutdown signal | ChannelClosedException | ClosedChannelException | Agent went offline
    AgentOfflineException | RemovedNodeListener | Agent was removed | DUE TO PREEMPTION | DUE TO NODE FAILURE
    remoteFailed: [Failure instance
""")

# Each row has a cause, the literal cues that select a line, and the pattern that the line must then match.
_ROWS: list[tuple[Cause, tuple[str, ...], str]] = [
    (Cause.RUNNER_LOST, _RUNNER_LOST, ""),
    (Cause.EXHAUSTED, DISK_FULL + _OUT_OF_MEMORY, ""),
    (Cause.EXHAUSTED, ("Killed",), r"^Killed$|\b\d+ Killed(?:$|  |: 9)|\] Killed$"),
    (Cause.EXHAUSTED, ("exit code 137", "code '137'", "Error 137", "[code=137]", "with status 137"), ""),
    (Cause.ENVIRONMENT, NO_DEVICE + _NETWORK + _HOST, ""),
    (Cause.ENVIRONMENT, _FIRST_CALLS, _DRIVER_FAILED.pattern),
    (Cause.ENVIRONMENT, _NOT_STARTED, r"(?i)cuda|hip"),
    (
        Cause.COMPILER,
        ("error: ", "Error: "),
        r"^\S+:\d+(?::\d+)?: (?:fatal |internal compiler )?[Ee]rror: (?!in \")|^\S+\(\d+,\d+\): (?:fatal )?error: "
        r"|^\S+\.cuh?\(\d+\): error: (?!in \")|^\S*(?:clang|gcc|g\+\+|c\+\+|cc1|ld|collect2|hipcc|icp?x)[\w.+-]{0,20}: "
        r"(?:fatal )?error: ",
    ),
    (Cause.COMPILER, ("error C", "error LNK", "error[E"), r"\berror (?:C|LNK)\d{4}\b|^error\[E\d+\]"),
    (Cause.COMPILER, ("undefined reference to", "Undefined symbols for", "nvcc fatal", "ptxas fatal"), ""),
    (Cause.BUILD_STOPPED, ("ninja: build stopped", "ninja: error:", "CMake Error", "Configuring incomplete"), ""),
    (
        Cause.BUILD_STOPPED,
        (": *** ",),
        r"^\S*make(?:\.exe)?(?:\[\d+\])?: \*\*\* (?!Waiting)(?!.*\(ignored\))"
        r"(?!\[(?:\S+ )?(?:\w+[-_])?(?:lint|format|fmt|style|tidy)(?:[-_]\w+)?\])",
    ),
    (Cause.BUILD_STOPPED, ("FAILED: ",), r"^FAILED: (?:\[code=\d+\] |\S+\.(?:o|obj|so|a|dll|lib|exe)\b)"),
    (Cause.BUILD_STOPPED, ("did NOT complete successfully", "FAILED TO BUILD", "; build aborted"), ""),
    (Cause.BUILD_STOPPED, ("ERROR: ",), r"^ERROR: (?:\S+(?:BUILD|BUILD\.bazel|\.bzl):\d+:\d+: |Failed building wheel)"),
    (Cause.BUILD_STOPPED, ("error MSB", "Build FAILED.", "configure: error:", "error: could not compile"), ""),
    (Cause.BUILD_STOPPED, ("Unable to find executable:", "_NOT_BUILT"), r"^Unable|_NOT_BUILT.*Not Run"),
]
CUES = tuple(cue for _, cues, _ in _ROWS for cue in cues)
_HARMLESS = re.compile(r"(?i)\W{0,4}(?:warn|W: |note\b|info\b|debug\b)|.*(?:\bretrying\b|will retry|warning: )")
# The error after the runner's last attempt may say nothing of a download, so its warnings count.
_ACTION_DOWNLOAD = "##[warning]Failed to download action "
_WINDING_UP = re.compile(
    r"(?i)upload|(?:Create|Finalize)Artifact|codecov|No such container|container \S+ is not running"
)
_OWN_FAILURE = re.compile(
    r"(?i)(?<![\w/.-])(?<!\b0 )(?<!no )(?:traceback|\w*errors?|fail(?:ed|ures?)?|mismatch\w*|violations?|differs?"
    r"|would (?:be|reformat)|needs? (?:re)?format\w*|not formatted|regress\w+)(?![\w/-])"
    r"|^\S+:\d+:(?:\d+:)? (?!warning|note)"
)


def cause_of(line: str) -> Cause | None:
    if line.startswith(_ACTION_DOWNLOAD):
        return Cause.ENVIRONMENT
    for cause, cues, pattern in _ROWS:
        if any(cue in line for cue in cues) and re.search(pattern, line):
            return None if cause is not Cause.COMPILER and _HARMLESS.match(line) else cause
    return None


def is_about_winding_up(line: str) -> bool:
    """True if the line speaks of an upload, or of removing a container."""
    return bool(_WINDING_UP.search(line))


def shows_own_failure(lines: Sequence[str]) -> bool:
    """True if a script complained of something other than the machine before it began to wind up."""
    before = takewhile(lambda line: not is_about_winding_up(line), lines)
    said = (line[:500] for line in before if not line.startswith(("+", "##[")) and not _HARMLESS.match(line))
    return any(_OWN_FAILURE.search(line) and not cause_of(line) for line in said)


def machine_fault(lines: Sequence[str]) -> str:
    """Return the line of a test's output that shows a missing GPU, a full disk or a killed process."""
    text = "\n".join(lines)
    for cue in (*NO_DEVICE, *DISK_FULL, "Out of memory: Kill", "oom-kill", " Killed  "):
        if cue in text:
            return next(line for line in lines if cue in line)
    return next(filter(_DRIVER_FAILED.search, lines), "") if any(call in text for call in _FIRST_CALLS) else ""
