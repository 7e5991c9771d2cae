# Each target sets up what it needs in .venv. Only Python, make and a C compiler are assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := setup.py $(shell find src/huetree/kernels -name '*.py' -o -name '*.pxd')
NAPARI := build/napari
SANITIZED := $(addprefix tests/,animation cli/test_fuzzing.py core formats jobs metrics palettes posters regions)
PHOTO := docs/images/coffee.png

.PHONY: demo test test-checked test-asan test-hooks test-napari lint bench dist clean

demo: $(VENV)/built
	mkdir -p demo
	$(BIN)/huetree quantize $(PHOTO) -n 16 -o demo/coffee-16-colors.png --force
	$(BIN)/huetree segment $(PHOTO) -n 300 -o demo/coffee-300-regions.png --force

test: $(VENV)/test $(VENV)/built
	$(BIN)/python -m pytest -q -n auto

# The same tests on kernels that check every index, built outside the source tree.
test-checked: $(VENV)/test
	HUETREE_BOUNDS_CHECKS=1 $(BIN)/python setup.py -q build --build-base build/checked \
		--build-lib build/checked/lib
	PYTHONPATH=$(CURDIR)/build/checked/lib $(BIN)/python -m pytest -q -n auto

# AddressSanitizer also sees what goes through pointers. This needs GCC on Linux.
test-asan: $(VENV)/test
	HUETREE_BOUNDS_CHECKS=asan $(BIN)/python setup.py -q build --build-base build/asan \
		--build-lib build/asan/lib
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 HUETREE_FUZZ_ROUNDS=100 \
		PYTHONPATH=$(CURDIR)/build/asan/lib $(BIN)/python -m pytest -q -n auto $(SANITIZED)

# The hooks as a user gets them: pre-commit builds the last commit from a git URL.
test-hooks: export PRE_COMMIT_HOME := $(CURDIR)/build/hooks/cache
test-hooks: HOOKS := cd build/hooks/site && ../venv/bin/pre-commit run --all-files
test-hooks:
	rm -rf build/hooks
	$(PYTHON) -m venv build/hooks/venv
	build/hooks/venv/bin/pip install -q pre-commit
	git init -q build/hooks/site
	cp $(PHOTO) build/hooks/site
	echo "repos: [{repo: 'file://$(CURDIR)', rev: '$$(git rev-parse HEAD)'," \
		"hooks: [{id: huetree-check}, {id: huetree-shrink}]}]" \
		> build/hooks/site/.pre-commit-config.yaml
	git -C build/hooks/site add .
	$(HOOKS) huetree-check | grep "1 file to shrink"
	$(HOOKS) huetree-shrink | grep "files were modified"
	$(HOOKS)

# The plug-in in a real viewer, on a virtual screen if there is xvfb-run. napari and Qt are large,
# so they have an environment of their own.
test-napari: $(NAPARI)/built
	$(NAPARI)/bin/python -c "import huetree.napari.widget"
	$(if $(shell command -v xvfb-run),xvfb-run -a) $(NAPARI)/bin/python -m pytest -q tests/plugin

lint: $(VENV)/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/bench $(VENV)/built
	$(BIN)/python -m benchmarks $(ARGS)

dist:
	rm -rf dist build/dist
	$(PYTHON) -m venv build/dist
	build/dist/bin/pip install -q build
	build/dist/bin/python -m build
	build/dist/bin/pip install -q dist/*.whl
	build/dist/bin/huetree quantize $(PHOTO) -o build/dist/colors.png
	build/dist/bin/huetree segment $(PHOTO) -o build/dist/regions.png

clean:
	rm -rf $(VENV) build demo dist src/huetree/kernels/portable src/huetree/kernels/avx2

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q "setuptools>=77" "Cython>=3.3,<4"
	$(BIN)/pip install -q --no-build-isolation -e .
	touch $@ $(VENV)/built

$(VENV)/built $(NAPARI)/built: %/built: $(KERNELS) | %/installed
	$*/bin/python setup.py -q build_ext --inplace
	touch $@

$(VENV)/test $(VENV)/bench: $(VENV)/installed
	$(BIN)/pip install -q --no-build-isolation -e ".[$(@F)]"
	touch $@

$(NAPARI)/installed: pyproject.toml
	$(PYTHON) -m venv $(NAPARI)
	$(NAPARI)/bin/pip install -q "setuptools>=77" "Cython>=3.3,<4" PyQt6 hypothesis pytest pytest-qt
	$(NAPARI)/bin/pip install -q --no-build-isolation -e ".[napari]"
	touch $@ $(NAPARI)/built
