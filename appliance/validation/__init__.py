"""Proving the appliance on a site's own people, and calibrating it for them."""
