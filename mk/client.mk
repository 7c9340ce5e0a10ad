# The client and the unit tests: plain C that needs no server header.

CLIENT = build/dsqos
CLIENT_BINDIR = $(bindir)
CLIENT_SOURCES := $(wildcard src/cli/*.c src/cli/*/*.c)
CORE_SOURCES := $(wildcard src/core/*.c src/sim/*.c)
UNIT_SOURCES := $(wildcard test/unit/test_*.c)
PLAIN_BUILD = build/plain$(VARIANT)

PLAIN_CC = cc
PLAIN_CFLAGS = -std=gnu11 -O2 -g -Wall -fstack-protector-strong $(CHECK_CFLAGS) $(COPT)
PLAIN_CPPFLAGS := -Isrc -D_GNU_SOURCE= -DDSQOS_VERSION='"$(EXTVERSION)"' \
	$(shell pkg-config --cflags libpq ncursesw 2>/dev/null || echo -I$(includedir))
CLIENT_LIBS := $(shell pkg-config --libs libpq ncursesw 2>/dev/null || echo -L$(libdir) -lpq -lncursesw) \
	-lcsv -lz -lm -pthread

CORE_OBJECTS = $(CORE_SOURCES:%.c=$(PLAIN_BUILD)/%.o)
CLIENT_OBJECTS = $(CLIENT_SOURCES:%.c=$(PLAIN_BUILD)/%.o) $(CORE_OBJECTS)
UNIT_PROGRAMS = $(UNIT_SOURCES:%.c=$(PLAIN_BUILD)/%)

$(PLAIN_BUILD)/%.o: %.c dsqos.control
	@mkdir -p $(@D)
	$(if $(V),,@echo "cc $<";) $(PLAIN_CC) $(PLAIN_CFLAGS) $(PLAIN_CPPFLAGS) -MMD -MP -c -o $@ $<

-include $(CLIENT_OBJECTS:.o=.d) $(UNIT_PROGRAMS:=.d)

$(CLIENT): $(CLIENT_OBJECTS) build/client-objects
	$(if $(V),,@echo "link $@";) $(PLAIN_CC) $(PLAIN_CFLAGS) -o $@ $(CLIENT_OBJECTS) $(CLIENT_LIBS)
build/client-objects: FORCE
	$(call remember,$(CLIENT_OBJECTS))

$(UNIT_PROGRAMS): %: %.o $(CORE_OBJECTS)
	$(if $(V),,@echo "link $@";) $(PLAIN_CC) $(PLAIN_CFLAGS) -o $@ $^ -lcmocka -lm

client: $(CLIENT)

# The extension builds and installs without the client when these are missing.
CLIENT_HEADERS = libpq-fe.h curses.h csv.h zlib.h
CLIENT_POSSIBLE := $(if $(CLIENT_SOURCES),$(shell $(PLAIN_CC) $(PLAIN_CPPFLAGS) \
	$(addprefix -include ,$(CLIENT_HEADERS)) -E -x c /dev/null >/dev/null 2>&1 && echo yes))

install: install-client
ifeq ($(CLIENT_POSSIBLE),yes)
all: $(CLIENT)
install-client: $(CLIENT)
	$(MKDIR_P) '$(DESTDIR)$(CLIENT_BINDIR)'
	$(INSTALL_PROGRAM) $(CLIENT) '$(DESTDIR)$(CLIENT_BINDIR)/dsqos'
else
install-client:
	@echo "Leaving out the client, which needs the headers of libpq, ncurses, libcsv and zlib."
endif

uninstall: uninstall-client
uninstall-client:
	rm -f '$(DESTDIR)$(CLIENT_BINDIR)/dsqos'

.PHONY: client install-client uninstall-client
