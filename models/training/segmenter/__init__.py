"""The recipe of the ink segmenter, which learns from composed sheets and from real letters."""
