"""The operations that the command line, the kiosk, the desk, the API and the buttons share."""
