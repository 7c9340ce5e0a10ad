# Builds the extension.  mk/ has the client, the tests, the packages and the
# linters.  See docs/contributing.md.

EXTENSION = dsqos
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" dsqos.control)
PG_CONFIG ?= pg_config

.DEFAULT_GOAL = all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory

# With CHECK=address, everything is compiled a second time for AddressSanitizer.
ifeq ($(CHECK),address)
CHECK_CFLAGS = -fsanitize=address -fno-omit-frame-pointer
VARIANT = -address
endif

SERVER_LAYERS = api erase worker query view exec join rewrite stream catalog shmem base
SERVER_SOURCES := $(wildcard $(patsubst %,src/%/*.c,$(SERVER_LAYERS) core))
FRESH_SQL = sql/dsqos--$(EXTVERSION).sql
FRESH_SQL_PARTS := $(sort $(wildcard sql/install/*.sql))

# The parts from 70 to 89 hold only objects that 0.1.0 lacks, so the upgrade runs them as they are.
UPGRADE_SQL = sql/dsqos--0.1.0--$(EXTVERSION).sql
UPGRADE_SQL_PARTS := sql/upgrade/from_0.1.0.sql $(filter sql/install/7% sql/install/8%,$(FRESH_SQL_PARTS))

# $(call remember,TEXT) rewrites the target only when TEXT has changed.
remember = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@

# "make test" and "make demo" must get as far as installing PostgreSQL.
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifeq ($(PGXS),)
all install uninstall installcheck:
	$(error "$(PG_CONFIG)" names no PostgreSQL with server headers: install postgresql-server-dev-N, or set PG_CONFIG)
else

# Each installation has its own objects, so switching PG_CONFIG is safe and cheap.
SERVER_BUILD := build/server-$(shell $(PG_CONFIG) | cksum | cut -d' ' -f1)$(VARIANT)

MODULE_big = dsqos
OBJS = $(SERVER_SOURCES:src/%.c=$(SERVER_BUILD)/%.o)
DATA_built = $(FRESH_SQL) $(UPGRADE_SQL)
EXTRA_CLEAN = build results log
NO_INSTALLCHECK = 1

PG_CPPFLAGS = -Isrc
PG_CFLAGS = -Wno-declaration-after-statement -Werror=implicit-function-declaration $(CHECK_CFLAGS)
SHLIB_LINK = -lm -Wl,--version-script=mk/exports.map
override with_llvm = no

include $(PGXS)

# A server built elsewhere, such as conda-forge's, may name a compiler that is
# not here, a warning that ours lacks, and a header that glibc has dropped.
ifeq ($(shell command -v $(firstword $(CC))),)
CC = cc
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
override CPPFLAGS += -idirafter mk/include
endif

$(SERVER_BUILD)/%.o: src/%.c
	@mkdir -p $(@D)
	$(if $(V),,@echo "cc $<";) $(CC) $(CFLAGS) $(CPPFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJS:.o=.d)

$(shlib): build/server-objects
build/server-objects: FORCE
	$(call remember,$(OBJS))

$(FRESH_SQL): $(FRESH_SQL_PARTS) build/script-parts
	cat $(FRESH_SQL_PARTS) >$@
$(UPGRADE_SQL): $(UPGRADE_SQL_PARTS) build/script-parts
	cat $(UPGRADE_SQL_PARTS) >$@
build/script-parts: FORCE
	$(call remember,$(FRESH_SQL_PARTS))

installcheck:
	PATH='$(bindir)':"$$PATH" scripts/run-tests regress $(TESTS)

endif

include mk/client.mk mk/develop.mk mk/fuzz.mk mk/lint.mk

.PHONY: FORCE
