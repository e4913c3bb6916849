VENV ?= .venv
PYTHON ?= python3
ARCH ?= arm64 amd64
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --quiet
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
DEBIAN_PACKAGES := chromium fonts-comic-neue fonts-dejavu-core fonts-liberation fonts-noto-core fonts-urw-base35 gcc \
	libsane-dev mmdebstrap poppler-utils python3-dev python3-venv qemu-user-static sane-airscan systemd udev

.PHONY: run test check deb test-setup debian-packages

run: $(VENV)/.run
	$(BIN)/samehand serve $(ARGS)

test: test-setup
	$(BIN)/python -m pytest $(ARGS)

check: test-setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

deb: $(VENV)/.run
	$(BIN)/python -m deploy.package $(ARCH) $(ARGS)

test-setup: debian-packages $(VENV)/.test

debian-packages:
	@missing=$$(for name in $(DEBIAN_PACKAGES); do \
		dpkg-query --show --showformat='$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done); \
	[ -z "$$missing" ] || { $(SUDO) apt-get update -qq; \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing; }

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# python-sane has no wheel. Where it cannot be built, uploads and the simulated scanner still work.
$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(PIP) --editable .
	@$(PIP) python-sane 2>/dev/null || echo "No real scanners: install gcc and libsane-dev, then remove $@ and run again."
	touch $@

# torch goes first and alone, so that no other package chooses a build of it.
$(VENV)/.test: pyproject.toml | $(BIN)/python debian-packages
	$(PIP) torch==2.13.0
	$(PIP) --editable '.[sane,heic,train,test]'
	touch $@ $(VENV)/.run
