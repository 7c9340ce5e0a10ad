# Tests, demos, benchmarks and packages.  Nothing here touches an installed server.

export PG_CONFIG CHECK ASSERT_PREFIX TRACE BENCH

# The script calls make, and "+" lends it this make's job slots.
STAGED = +@scripts/with-install

# Only upgrade_in_place needs the real 0.1.0 built.
test test-tap: export RELEASED = $(if $(TESTS),$(findstring upgrade_in_place,$(TESTS)),yes)

test:
	@scripts/install-packages test
	@$(MAKE) test-unit
	$(STAGED) --old scripts/run-tests all

UNIT_CHOSEN = $(if $(TESTS),$(addprefix $(PLAIN_BUILD)/test/unit/,$(basename $(notdir $(TESTS)))),$(UNIT_PROGRAMS))
UNIT_RUNNER = $(if $(filter valgrind,$(CHECK)),valgrind -q --error-exitcode=1)

test-unit: $(UNIT_CHOSEN)
	@CMOCKA_MESSAGE_OUTPUT=TAP prove --failures --comments --exec '$(UNIT_RUNNER)' $^ </dev/null

test-regress test-pgtap:
	$(STAGED) scripts/with-server scripts/run-tests $(@:test-%=%) $(TESTS)

test-tap:
	$(STAGED) --old scripts/run-tests tap $(TESTS)

# The command reaches the shell through the environment, so its quotes survive.
shell: export DSQOS_COMMAND := $(or $(value CMD),psql)
shell:
	$(STAGED) scripts/with-server sh -c "$$DSQOS_COMMAND"

demo:
	@scripts/install-packages demo
	$(STAGED) demo/run

demo-cluster:
	@scripts/install-packages demo
	$(STAGED) demo/cluster

bench:
	@scripts/install-packages bench
	$(STAGED) bench/run $(BENCH)

soak:
	@scripts/install-packages bench
	$(STAGED) bench/soak

experiments:
	@scripts/install-packages experiments
	@$(MAKE) $(CLIENT)
	DSQOS='$(abspath $(CLIENT))' bench/experiments/run

# The archive holds the last commit, and the install script that META.json names.
DIST = dsqos-$(EXTVERSION)
dist: $(DATA_built)
	@git diff --quiet HEAD || { echo "Commit your changes first: the archive is made from HEAD."; exit 1; }
	git archive -o build/$(DIST).zip --prefix=$(DIST)/sql/ $(addprefix --add-file=,$(DATA_built)) --prefix=$(DIST)/ HEAD

deb:
	@scripts/install-packages deb
	+@scripts/build-deb $(EXTVERSION)

.PHONY: test test-unit test-regress test-pgtap test-tap shell
.PHONY: demo demo-cluster bench soak experiments dist deb
