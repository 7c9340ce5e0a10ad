EXTENSION = dsqos
VERSION = 0.1.0
MODULE_big = dsqos
OBJS = $(patsubst %.c,%.o,$(wildcard $(patsubst %,src/%/*.c,api worker query stream state core)))
DATA_built = sql/dsqos--$(VERSION).sql

PG_CPPFLAGS = -Isrc '-DPGDLLEXPORT=__attribute__((visibility("default")))'
PG_CFLAGS = -fvisibility=hidden -Wno-declaration-after-statement
SHLIB_LINK = -lm
with_llvm = no

PG_CONFIG ?= pg_config
include $(shell $(PG_CONFIG) --pgxs)

$(OBJS): $(wildcard src/*.h src/*/*.h)

sql/dsqos--$(VERSION).sql: $(sort $(wildcard sql/install/*.sql))
	cat $^ >$@
