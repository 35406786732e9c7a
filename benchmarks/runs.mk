# Every run behind docs/benchmarks.md, with its arguments. The root's Makefile calls this, from the root.
# A run's output is kept until the code changes, so `make benchmarks` goes on from where it was stopped.
OUT = out/benchmarks
PYTHON = .venv-benchmarks/bin/python
CHECKS = ../shared/checks
SOURCES := $(shell find causal_dag benchmarks -name '*.py')

# These need an idle machine, and so run one at a time.
SPEED = graph_engine estimation tables studies designs g_formula matching genetic weighting lift uplift \
	exposure clicks discover commands plan_speed fit_speed

# These are seeded simulations, which may share the cores. The longest come first.
ACCURACY = hard_coverage calibration mmm_recovery plan_gains g_methods_coverage plan_regret mmm_worlds \
	calibration_geo default_coverage auto_coverage medium_business fit_nuts fit_refresh \
	calibration_conflict calibration_sampler export_targets diagnose_error_rates rehearse_accuracy \
	rehearse_channels audience_study weighting_coverage matching_coverage forest_accuracy \
	clicks_confounding clicks_even clicks_zipf lift_error_rates lift_choice exposure_coverage \
	uplift_accuracy uplift_error_rates uplift_steps auto_steps matching_steps discover_recovery

# A run with no line here is the script of its name, with no arguments.
run.auto_steps = benchmarks/uplift_error_rates.py --average --estimate auto --runs 50
run.calibration_conflict = benchmarks/calibration.py conflict 20
run.calibration_geo = benchmarks/calibration.py geo 40
run.clicks = benchmarks/clicks.py 3000000
run.clicks_confounding = benchmarks/clicks_confounding.py --replications 3
run.clicks_even = benchmarks/clicks_confounding.py even10 --auto --seed 103 --replications 10
run.clicks_zipf = benchmarks/clicks_confounding.py zipf10 --auto --seed 103 --replications 40
run.default_coverage = $(CHECKS)/default_coverage.py
run.diagnose_error_rates = benchmarks/diagnose_error_rates.py --runs 300
run.fit_nuts = benchmarks/fit_nuts.py --draws 6000
run.fit_refresh = benchmarks/fit_refresh.py 40
run.fit_speed = benchmarks/fit_speed.py --limit 200
run.hard_coverage = $(CHECKS)/hard_coverage.py
run.lift_choice = benchmarks/lift_choice.py 300 2
run.matching_steps = benchmarks/uplift_error_rates.py --average --estimate mahalanobis_matching --runs 50
run.medium_business = $(CHECKS)/mmm_recovery.py medium_business --no-plan
run.mmm_recovery = $(CHECKS)/mmm_recovery.py
run.mmm_worlds = benchmarks/mmm_worlds.py held_out --tables 4 --draws 600
run.rehearse_accuracy = benchmarks/rehearse_accuracy.py --draws 20 --tables 400
run.rehearse_channels = benchmarks/rehearse_accuracy.py --channels --draws 5 --tables 150 --replications 80
run.uplift_accuracy = benchmarks/uplift_accuracy.py --all
run.uplift_steps = benchmarks/uplift_error_rates.py --average --runs 30

.PHONY: speed accuracy
speed: $(SPEED:%=$(OUT)/%.txt)
accuracy: export OPENBLAS_NUM_THREADS = 1
accuracy: export OMP_NUM_THREADS = 1
accuracy: $(ACCURACY:%=$(OUT)/%.txt)

# A missed target ends a check with a status of 1, and is a result. A crash is not.
$(OUT)/%.txt: $(SOURCES)
	@mkdir -p $(OUT)
	@echo "$$(date +%H:%M:%S) $*"
	@$(PYTHON) $(or $(run.$*),benchmarks/$*.py) > $@.part 2>&1 \
		|| { [ $$? -eq 1 ] && ! grep -q '^Traceback' $@.part; } || { tail $@.part; exit 1; }
	@mv $@.part $@
