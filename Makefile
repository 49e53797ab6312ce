PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
WABAC := $(VENV)/wabac
AXE := $(VENV)/axe
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

# The URL reaches the shell through the environment, exactly as it was typed.
override URL := $(value URL)
export URL

.PHONY: crawl serve scrapyd install browser dev programs peers test lint bench bench-peers bench-pages bench-scale bench-cluster bench-sweep bench-markdown bench-software bench-apps bench-replay bench-visual docs lock

## Crawl URL, or else the sample site. ARGS takes options of `pigcrawl crawl`.
crawl: browser
	@if [ -n "$$URL" ]; then PATH="$(CURDIR)/$(BIN):$$PATH" pigcrawl crawl "$$URL" $(ARGS); \
	else $(BIN)/python examples/crawl_sample.py $(ARGS); fi
	@echo "To use the commands: . $(BIN)/activate"

## Start the web interface. ARGS takes options of `pigcrawl serve`.
serve: install
	@PATH="$(CURDIR)/$(BIN):$$PATH" pigcrawl serve $(ARGS)

## Start scrapyd on loopback, with a password and with this project deployed. ARGS takes --port.
scrapyd: $(VENV)/.scrapyd
	@$(BIN)/python scripts/local_scrapyd.py $(ARGS)

install: $(VENV)/.installed

## Install Chromium if there is no browser. This never asks for a password, and never fails.
browser: install
	@PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python scripts/install_browser.py $(VENV)/browser.log || true

# Compile once: where Python is told to write no bytecode, each crawl's process would compile the package again.
dev: $(VENV)/.dev
	@$(BIN)/python -m compileall -q pigcrawl

# Wikis and forges to crawl. Debian's git has gitweb. With php-cgi named first, DokuWiki brings in no Apache.
SOFTWARE := php-cgi php-cli cgit dokuwiki fossil git libcgi-pm-perl mercurial

# Real pages to convert.
DOCS := gimp-help-en postgresql-doc-15 python3.11-doc sqlite3-doc

# The programs that the tests run, apart from Python.
programs: | $(BIN)/pip
	@scripts/system-packages chromium curl epubcheck ffmpeg firefox-esr fonts-dejavu-core git-lfs libpangoft2-1.0-0 \
		$(SOFTWARE) $(DOCS) postgresql subversion tesseract-ocr wget xdotool xvfb || true

# Other tools that must read what we write. They pin old libraries, so they have an environment of their own.
# Of wabac.js, the engine of ReplayWeb.page, the tests need only the bundled service worker. axe-core checks
# our pages for accessibility.
peers: | $(BIN)/pip
	@test -x $(VENV)/peers/bin/wayback || { $(PYTHON) -m venv $(VENV)/peers && \
		$(VENV)/peers/bin/pip install --quiet --disable-pip-version-check pywb==2.10.0 wacz==0.6.0; } || true
	@test -f $(WABAC)/package/dist/sw.js || { mkdir -p $(WABAC) && cd $(WABAC) && \
		tar -xzf "$$(npm pack --silent @webrecorder/wabac@2.27.3)" package/dist/sw.js; } || true
	@test -f $(AXE)/package/axe.min.js || { mkdir -p $(AXE) && cd $(AXE) && \
		tar -xzf "$$(npm pack --silent axe-core@4.11.0)" package/axe.min.js; } || true

test: dev programs peers
	$(BIN)/pytest -n 3 --dist loadgroup

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

MANUALS := nginx-light postgresql-doc-15 python3.11-doc sqlite3-doc

bench: dev
	@scripts/system-packages $(MANUALS)
	$(BIN)/python bench/speed.py --without-peers $(or $(ARGS),postgresql)

bench-peers: dev $(VENV)/crawlee/.installed $(VENV)/crawl4ai/.installed $(VENV)/websweep/.installed
	@scripts/system-packages $(MANUALS) libnginx-mod-http-echo wget
	$(BIN)/python bench/speed.py $(ARGS)

## ARGS takes the folder of test sets, to time real pages in place of the default job.
bench-pages: dev $(VENV)/crawlee/.installed
	@scripts/system-packages chromium nginx-light postgresql-doc-15 wget
	$(BIN)/python bench/pages.py $(ARGS)

bench-scale: dev
	@scripts/system-packages $(MANUALS)
	$(BIN)/python bench/scale.py $(ARGS)

bench-cluster: dev
	@scripts/system-packages nginx-light postgresql postgresql-doc-15
	$(BIN)/python bench/cluster.py $(ARGS)

bench-sweep: dev $(VENV)/websweep/.installed
	$(BIN)/python bench/sweep.py

bench-markdown: dev
	@scripts/system-packages $(DOCS)
	$(BIN)/python bench/round_trip.py $(ARGS)

bench-software: dev
	@scripts/system-packages $(SOFTWARE) wget
	$(BIN)/python bench/software.py $(ARGS)

bench-apps: dev
	@scripts/system-packages chromium
	$(BIN)/python bench/apps.py $(ARGS)

bench-replay: dev peers
	@scripts/system-packages chromium nginx-light python3.11-doc
	$(BIN)/python bench/replay.py $(ARGS)

## ARGS takes a folder of photographs with their captions.
bench-visual: dev
	@scripts/system-packages nginx-light
	$(BIN)/python bench/visual.py $(ARGS)

crawlee := crawlee[parsel,playwright]==1.11.0
crawl4ai := crawl4ai==0.9.5
websweep := websweep==0.1

$(VENV)/%/.installed: | $(BIN)/pip
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check '$($*)'
	@touch $@

## Rewrite the generated reference.
docs: dev
	$(BIN)/python scripts/reference.py > docs/reference.md

lock: install
	$(PIP) uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate pyproject.toml -o requirements.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pigcrawl needs Python 3.11 or later: set PYTHON")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/system-packages python3-venv
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing into $(VENV)"
	@$(PIP) --constraint requirements.lock --editable .
	@touch $@

$(VENV)/.scrapyd: $(VENV)/.installed
	@$(PIP) --constraint requirements.lock --editable '.[scrapyd]'
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(PIP) --requirement requirements.lock
	@touch $@
