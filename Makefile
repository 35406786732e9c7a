# Needs only Python 3.11+ and make. Each target installs what it uses into its own environment.
PYTHON ?= python3
VECTOR_EXTENSIONS = import numpy; print(*numpy.show_config("dicts")["SIMD Extensions"].get("found", ()))
PYTEST = OPENBLAS_NUM_THREADS=1 .venv/bin/pytest -q -n auto --dist worksteal
PEERS = .venv-benchmarks/ready .venv-pymc/ready .venv-meridian/ready .r-peers

# uv compiles nothing ahead, so Python must keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-plain-cpu lint docs site benchmarks benchmarks-speed benchmarks-accuracy clean

demo: .venv-demo/ready
	.venv-demo/bin/causal-dag identify simulations/paid_search.yaml --report out/identify.html
	@echo
	.venv-demo/bin/causal-dag study simulations/paid_search.yaml --plot out/convergence.png --report out/study.html
	@echo
	.venv-demo/bin/causal-dag simulate docs/examples/media_model.yaml -n 156 --seed 1 -o out/media.csv
	.venv-demo/bin/causal-dag fit docs/examples/media_graph.yaml out/media.csv -o out/media.fit
	@echo
	.venv-demo/bin/causal-dag plan out/media.fit --report out/plan.html
	@echo
	@echo "Open these in a browser. Each is one file that you can send on."
	@echo "  Try the controls yourself:  $(CURDIR)/out/identify.html"
	@echo "  The report of the study:    $(CURDIR)/out/study.html"
	@echo "  The client's report:        $(CURDIR)/out/plan.html"

test: .venv/ready
	$(PYTEST) -m "not slow"

test-slow: .venv/ready
	$(PYTEST) -m slow

# The docs' figures must not depend on the processor, so they run again without NumPy's vector extensions.
test-plain-cpu: .venv/ready
	NPY_DISABLE_CPU_FEATURES="$$(.venv/bin/python -c '$(VECTOR_EXTENSIONS)')" $(PYTEST) tests/test_docs.py

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: .venv/ready
	.venv/bin/python tools/write_stub.py
	.venv/bin/python tools/write_reference.py
	.venv/bin/python docs/refresh.py
	.venv/bin/python notebooks/refresh.py

# The variable hides the theme's notice about its own future, which says nothing of these pages.
site: .venv/ready
	NO_MKDOCS_2_WARNING=1 .venv/bin/mkdocs build --strict
	@echo "To read and search it, run: .venv/bin/python -m http.server --bind 127.0.0.1 --directory out/site"

benchmarks: benchmarks-accuracy
	$(MAKE) benchmarks-speed

benchmarks-speed: $(PEERS)
	.venv-benchmarks/bin/python -m compileall -q causal_dag
	$(MAKE) --file benchmarks/runs.mk --keep-going --jobs 1 speed

benchmarks-accuracy: $(PEERS)
	$(MAKE) --file benchmarks/runs.mk --keep-going --jobs $$(getconf _NPROCESSORS_ONLN) accuracy

clean:
	rm -rf .venv .venv-demo .venv-benchmarks .venv-pymc .venv-meridian .r-peers out

.venv-demo/ready: INSTALL = -e .
.venv-benchmarks/ready: INSTALL = -e '.[dowhy,numba,pgmpy]' -r benchmarks/requirements.txt -c constraints.txt
.venv-meridian/ready: INSTALL = -r benchmarks/peers/requirements-meridian.txt
.venv-meridian/ready: benchmarks/peers/requirements-meridian.txt

%/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet $(INSTALL)
	touch $@

# uv installs these a minute sooner than pip.
.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet uv -c constraints.txt
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python -e '.[dev]' -c constraints.txt
	touch $@

# PyMC-Marketing needs Python 3.12, which this one may not be.
.venv-pymc/ready: benchmarks/peers/requirements-pymc.txt
	test -x $(@D)/bin/python || micromamba create --yes --quiet --prefix ./$(@D) --channel conda-forge python=3.12 pip
	$(@D)/bin/python -m pip install --quiet -r $<
	touch $@

.r-peers:
	micromamba create --yes --quiet --prefix ./$@ --channel conda-forge r-dagitty r-mgcv r-jsonlite \
		r-matchit r-matching r-rgenoud
