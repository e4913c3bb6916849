VENV ?= .venv
PYTHON ?= python3
ARCH ?= arm64 amd64
WORKERS := $(shell expr $$(nproc) + 1)
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check --quiet
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# xdsl asks for an older typing-extensions than any pydantic for Python 3.14 allows, and works with the newer one.
CONVERTER := ai-edge-quantizer==0.10.0 litert-converter==0.5.0 litert-torch==0.10.0 xdsl==0.28.0
TRAINING_FONTS := fonts-arabeyes fonts-breip fonts-bwht fonts-comic-neue fonts-dancingscript fonts-dejavu-core \
	fonts-dejavu-extra fonts-dkg-handwriting fonts-ecolier-court fonts-femkeklaver fonts-havana fonts-hosny-amiri \
	fonts-humor-sans fonts-kacst fonts-kaushanscript fonts-kristi fonts-leckerli-one fonts-levien-typoscript \
	fonts-liberation fonts-lobster fonts-noto-core fonts-ocr-a fonts-ocr-b fonts-oldstandard fonts-rufscript \
	fonts-sjfonts fonts-urw-base35 fonts-wqy-microhei
DEBIAN_PACKAGES := $(TRAINING_FONTS) chromium gcc libsane-dev mmdebstrap poppler-utils python3-dev python3-venv \
	qemu-user-static sane-airscan systemd udev

# The large libraries of training are installed uncompiled, and Python keeps what it compiles of them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test check deb test-setup debian-packages

run: $(VENV)/.run
	$(BIN)/samehand serve $(ARGS)

# One worker more than there are cores uses the time that tests spend waiting.
test: test-setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=$(WORKERS) --dist=loadfile --no-loadscope-reorder $(ARGS)

check: test-setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

deb: $(VENV)/.base
	$(BIN)/python -m deploy.package $(ARCH) $(ARGS)

test-setup: debian-packages $(VENV)/.test $(VENV)/.sane

debian-packages:
	@missing=$$(for name in $(DEBIAN_PACKAGES); do \
		dpkg-query --show --showformat='$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done); \
	[ -z "$$missing" ] || { $(SUDO) apt-get update -qq; \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing; }

$(VENV)/.made:
	$(PYTHON) -m venv $(VENV)
	touch $@

$(VENV)/.base: pyproject.toml | $(VENV)/.made
	$(PIP) --editable .
	$(BIN)/python -m compileall -q scanner models firmware appliance webui
	touch $@

# python-sane has no wheel. Where it cannot be built, uploads and the simulated scanner still work.
$(VENV)/.run: $(VENV)/.base
	@$(PIP) python-sane 2>/dev/null || echo "No real scanners: install gcc and libsane-dev, then remove $@ and run again."
	touch $@

# torch goes first and alone, so that no other package chooses a build of it.
$(VENV)/.test: $(VENV)/.base
	$(PIP) --no-compile torch==2.14.1
	$(PIP) --no-compile --editable '.[heic,train,test]'
	$(PIP) --no-compile --no-deps $(CONVERTER)
	touch $@

$(VENV)/.sane: $(VENV)/.test | debian-packages
	$(PIP) python-sane
	touch $@
