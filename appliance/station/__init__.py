"""The running appliance: its hardware, its workers and the customer at its counter."""
