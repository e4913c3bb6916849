"""The kiosk, the examiner's desk and the HTTP API."""
