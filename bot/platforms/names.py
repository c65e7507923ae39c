"""What platforms are called: rows of data, and no logic."""

VENDORS = {"rocm": "amd", "cuda": "nvidia", "intel": "intel"}

VENDOR_ALIASES = {
    "rocm": ("amd", "hip", "amdgpu", "radeon", "instinct"),
    "cuda": ("nvidia", "nvgpu"),
    "intel": ("xpu", "intelgpu"),
}

ARCHITECTURES = {
    "rocm": """
        gfx803 gfx900 gfx902 gfx906 gfx908 gfx909 gfx90a gfx90c gfx940 gfx941 gfx942 gfx950
        gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036
        gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201 gfx1250 gfx1251
    """,
    "cuda": """
        sm_50 sm_52 sm_60 sm_61 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 sm_121
    """,
    "intel": """
        intel_gpu_tgllp intel_gpu_dg1 intel_gpu_acm_g10 intel_gpu_acm_g11 intel_gpu_acm_g12 intel_gpu_pvc
        intel_gpu_mtl_u intel_gpu_mtl_h intel_gpu_arl_h intel_gpu_bmg_g21 intel_gpu_bmg_g31 intel_gpu_lnl_m
        intel_gpu_ptl_h intel_gpu_ptl_u
    """,
}

_GEFORCE = {
    "sm_75": "2060 2070 2080",
    "sm_86": "3050 3060 3070 3080 3090",
    "sm_89": "4050 4060 4070 4080 4090",
    "sm_120": "5050 5060 5070 5080 5090",
}
_RTX = {
    arch: tuple(f"RTX {model}{edition}" for model in models.split() for edition in ("", " Ti", " Super"))
    for arch, models in _GEFORCE.items()
}
# `RTX 6000` alone is left out, because cards of three generations go by it.
_RTX_A = tuple(f"{brand}A{model}" for model in (2000, 4000, 4500, 5000, 5500, 6000) for brand in ("", "RTX "))
_RTX_ADA = tuple(f"RTX {model} Ada" for model in (2000, 4000, 4500, 5000, 5880, 6000))
_RTX_PRO = tuple(f"RTX PRO {model}" for model in (2000, 4000, 4500, 5000, 6000))

# Architectures (or families) and the products built on them. Case, spaces and hyphens do not count.
PRODUCTS = {
    "gfx900": ("MI25", "Vega10"),
    "gfx906": ("MI50", "MI60", "Vega20"),
    "gfx908": ("MI100", "Arcturus", "CDNA1"),
    "gfx90a": ("MI200", "MI210", "MI250", "MI250X", "Aldebaran", "CDNA2"),
    "gfx942": ("MI300", "MI300A", "MI300X", "MI308", "MI308X", "MI325", "MI325X", "Aqua Vanjaram", "CDNA3"),
    "gfx950": ("MI350", "MI350X", "MI355", "MI355X", "MI35X", "CDNA4"),
    "gfx1010": ("Navi10",),
    "gfx1011": ("Navi12", "V520"),
    "gfx1012": ("Navi14",),
    "gfx103X": ("Navi2", "Navi2x", "RDNA2"),
    "gfx1030": ("Navi21", "Sienna Cichlid", "RX 6800", "RX 6800 XT", "RX 6900 XT"),
    "gfx1031": ("Navi22", "Navy Flounder"),
    "gfx1032": ("Navi23", "Dimgrey Cavefish"),
    "gfx1034": ("Navi24", "Beige Goby"),
    "gfx110X": ("Navi3", "Navi3x"),
    "gfx1100": ("Navi31", "RX 7900", "RX 7900 XT", "RX 7900 XTX", "W7900"),
    "gfx1101": ("Navi32", "RX 7800 XT"),
    "gfx1102": ("Navi33", "RX 7600"),
    "gfx1103": ("Radeon 780M",),
    "gfx1150": ("Strix Point",),
    "gfx1151": ("Strix Halo",),
    "gfx1152": ("Krackan",),
    "gfx120X": ("Navi4", "Navi4x", "RDNA4"),
    "gfx1200": ("Navi44", "RX 9060", "RX 9060 XT"),
    "gfx1201": ("Navi48", "RX 9070", "RX 9070 XT", "R9700"),
    "gfx1250": ("MI450", "MI450X", "MI455X"),
    "sm_60": ("P100",),
    "sm_70": ("V100", "Volta"),
    "sm_75": ("T4", "Turing", *_RTX["sm_75"]),
    "sm_80": ("A100",),
    "sm_86": ("A10", "A10G", "A40", *_RTX["sm_86"], *_RTX_A),
    "sm_87": ("Orin", "Jetson Orin"),
    "sm_89": ("L4", "L40", "L40S", "Ada Lovelace", *_RTX["sm_89"], *_RTX_ADA),
    "sm_90": ("H100", "H200", "GH200", "Hopper"),
    "sm_100": ("B200", "GB200"),
    "sm_103": ("B300", "GB300"),
    "sm_120": (*_RTX["sm_120"], *_RTX_PRO),
    "intel_gpu_pvc": ("PVC", "Ponte Vecchio"),
    "intel_gpu_acm_g10 intel_gpu_acm_g11 intel_gpu_acm_g12": ("DG2", "Alchemist"),
    "intel_gpu_acm_g10": ("A750", "A770"),
    "intel_gpu_mtl_u intel_gpu_mtl_h": ("MTL", "Meteor Lake"),
    "intel_gpu_bmg_g21": ("BMG", "Battlemage", "B580"),
    "intel_gpu_lnl_m": ("LNL", "Lunar Lake"),
}

# AWS instance families and their GPUs. Most are also ordinary words, so a job needs a size or `aws` beside them.
INSTANCES = {
    "g4": "T4",
    "g4dn": "T4",
    "g4ad": "V520",
    "g5": "A10G",
    "g5g": "T4",
    "g6": "L4",
    "g6e": "L40S",
    "p3": "V100",
    "p4": "A100",
    "p4d": "A100",
    "p4de": "A100",
    "p5": "H100",
    "p5e": "H200",
    "p5en": "H200",
}
UNMISTAKABLE_INSTANCES = ("g4dn", "g4ad", "g6e", "p4de", "p5en")

# Names that stand for several GPUs. A command that uses one is asked which it means.
AMBIGUOUS = {
    "pascal": ("sm_60", "sm_61"),
    "ampere": ("sm_80", "sm_86"),
    "ada": ("sm_89",),
    "rdna3": ("gfx110X", "gfx115X"),
    "blackwell": ("sm_100", "sm_103", "sm_120"),
    "rtx6000": ("RTX A6000", "RTX 6000 Ada", "RTX PRO 6000"),
    "g4": ("g4dn", "g4ad"),
    "p4": ("p4d", "sm_61"),
}

# Data-centre GPUs that no other system drives.
LINUX_ONLY = ("gfx908", "gfx90a", "gfx94X", "gfx95X")

SYSTEMS = {
    "linux": ("ubuntu", "debian", "rhel", "sles", "centos", "almalinux", "rockylinux", "fedora", "manylinux"),
    "windows": ("win", "win32", "win64"),
    "macos": ("mac", "darwin", "osx"),
    "wsl": (),
}

# Runtimes and toolchains that test suites switch on. A repository can bring more: see `parse`.
FEATURES = ("level_zero", "opencl", "cpu", "tpu", "vulkan", "directx", "metal", "warp", "lavapipe")
# They count as features, but are no part of a job's platform: a job has one only when somebody asks about it.
CPUS = {
    "x86_64": ("amd64", "x64"),
    "aarch64": ("arm64",),
    "riscv": ("riscv64",),
    "ppc64le": ("ppc64", "powerpc"),
    "s390x": (),
}
FEATURE_ALIASES = {"level_zero": ("level0",), **CPUS}
RUNTIMES = ("level_zero", "opencl", "vulkan", "directx", "metal")  # a test runs on one of these at a time
GRAPHICS = ("vulkan", "directx")  # these drive a GPU without ROCm or CUDA

# A project's SYCL backend is the one for Intel GPUs. In a job's name these words say nothing: DPC++ drives any vendor.
_SYCL = dict.fromkeys(("sycl", "dpcpp", "oneapi"), "intel")

# Words that stand for a platform in build files and scripts, but not in the name of a job.
IN_FILES = _SYCL | {"msys": "windows", "mingw": "windows", "cygwin": "windows", "wsl2": "wsl", "arm": "aarch64"}
IN_FILES |= {"nvcc": "cuda"}

# Words that are too short or too common to trust in a job's name, but are clear where a platform is expected.
TYPED = _SYCL | {"nv": "cuda", "l0": "level_zero", "arm": "aarch64"}

EVERYWHERE = ("all", "everywhere")
