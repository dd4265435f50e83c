"""Downloads the pretrained models that the tests use. Run it in the backend's environment."""

import os
import sys

from package import ROOT

from mambo.backend.encoders.text_encoder import DEFAULT_TEXT_ENCODER, fetch_text_encoder
from mambo.backend.encoders.transcriber import fetch_whisper
from mambo.backend.errors import MamboError

if __name__ == "__main__":
    os.environ.setdefault("MAMBO_ENCODERS", str(ROOT / "build" / "encoders"))
    try:
        fetch_text_encoder(DEFAULT_TEXT_ENCODER, online=True)
        fetch_whisper(online=True)
    except MamboError as error:
        sys.exit(str(error))
