# The linters.  A C file is checked again only when it or a header of its has changed.

LINT_FILES := $(shell find $(wildcard src test bench demo mk) -name '*.[ch]')
LINT_PLAIN = $(filter src/core/% src/sim/% src/cli/% test/unit/% test/fuzz/%,$(filter %.c,$(LINT_FILES)))
LINT_SERVER = $(filter-out $(LINT_PLAIN),$(filter %.c,$(LINT_FILES)))
LINT_WARNINGS = -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Werror
LINT_BUILD = $(SERVER_BUILD)/lint
LINT_STAMPS = $(patsubst %.c,$(LINT_BUILD)/%.ok,$(LINT_PLAIN) $(LINT_SERVER))

# $(call scripts_in,INTERPRETER) finds scripts by their first line.
scripts_in = $(shell find $(wildcard .ci scripts bench demo test contrib) -type f \
	-exec awk 'FNR == 1 && /^\#!.*$(1)/ { print FILENAME } { nextfile }' {} +)

lint:
	@scripts/install-packages lint
	@$(MAKE) --keep-going lint-format lint-layers lint-shell lint-perl lint-python lint-c

lint-format:
	@clang-format --dry-run --Werror $(LINT_FILES)

lint-layers:
	@scripts/check-layers src $(includedir_server)

lint-shell:
	@shellcheck --external-sources $(call scripts_in,sh)

lint-perl:
	@perlcritic --quiet $(sort $(call scripts_in,perl) $(shell find $(wildcard test bench demo) -name '*.p[lm]'))

# PyFlink need not be installed.
lint-python:
	@mypy --strict --ignore-missing-imports --no-error-summary --cache-dir=/dev/null $(shell find bench -name '*.py')

lint-c: $(LINT_STAMPS)

$(LINT_PLAIN:%.c=$(LINT_BUILD)/%.ok): LINT_FLAGS = -std=gnu11 $(PLAIN_CPPFLAGS)
$(LINT_SERVER:%.c=$(LINT_BUILD)/%.ok): LINT_FLAGS = -isystem $(includedir_server) $(CPPFLAGS) \
	-fno-strict-aliasing -fwrapv

$(LINT_BUILD)/%.ok: %.c .clang-tidy mk/lint.mk
	@mkdir -p $(@D)
	@echo "lint $<"
	@$(PLAIN_CC) -O2 $(LINT_WARNINGS) $(LINT_FLAGS) -MMD -MP -MT $@ -MF $(@:.ok=.d) -S -o /dev/null $<
	@clang-tidy --quiet $< -- -O2 -fno-caret-diagnostics $(LINT_FLAGS)
	@touch $@

-include $(LINT_STAMPS:.ok=.d)

.PHONY: lint lint-format lint-layers lint-shell lint-perl lint-python lint-c
