"""Audio segments, decoding, transcripts and a synthesised test tune."""
