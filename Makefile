# Each target sets up its own environment, and needs only Python 3.11 or later.
PYTHON ?= python3

.PHONY: app demo test docs bench clean
.DELETE_ON_ERROR:

demo: .venv-demo/ready
	.venv-demo/bin/slopewise fit examples/boston.csv "MEDV ~ RM"

app: .venv-app/ready
	.venv-app/bin/slopewise app

test: .venv-test/ready
	.venv-test/bin/ruff check
	.venv-test/bin/ruff format --check
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports
	.venv-test/bin/pytest -n 2

docs: .venv-docs/ready
	.venv-docs/bin/mkdocs build

# These variables would slow some libraries and not others.
bench: .venv-bench/ready
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE -u PYTHONDONTWRITEBYTECODE \
		.venv-bench/bin/python -m benchmarks

clean:
	rm -rf .venv-app .venv-demo .venv-test .venv-docs .venv-bench site

.venv-app/ready: EXTRA = [app]
.venv-test/ready: EXTRA = [test]
.venv-docs/ready: EXTRA = [docs]
.venv-bench/ready: EXTRA = [bench]

.venv-%/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit("slopewise needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable ".$(EXTRA)"
	@touch $@
