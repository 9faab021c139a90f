"""OpenVINO, imported without its telemetry. Everything of ours takes it from here."""

import os
import sys

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # read during the import

# OpenVINO treats its model converter as optional. We do not use it, and it is much of the import's time.
_CONVERTER = "openvino.tools.ovc"
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

if sys.modules[_CONVERTER] is None:
    del sys.modules[_CONVERTER]

__all__ = ["ops", "ov"]
