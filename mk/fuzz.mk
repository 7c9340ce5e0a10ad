# "make fuzz" runs the client's parsers under libFuzzer with AddressSanitizer.

FUZZ_SECONDS = 600
FUZZ_BUILD = build/fuzz
FUZZ_SOURCES = $(wildcard src/cli/trace/*.c) src/cli/options.c src/cli/program.c \
	src/cli/replay/columns.c src/cli/replay/dates.c src/core/random.c
FUZZ_OBJECTS = $(patsubst %.c,$(FUZZ_BUILD)/%.o,$(wildcard $(FUZZ_SOURCES) test/fuzz/*.c))
FUZZ_CFLAGS = -std=gnu11 -O1 -g -fno-omit-frame-pointer -fsanitize=fuzzer,address

# The client exits on bad input.  test/fuzz/exits.c stands in for these, so that the run goes on.
FUZZ_REPLACED = exit realloc free vasprintf gzdopen gzclose iconv_open iconv_close csv_init csv_free
$(FUZZ_BUILD)/src/%.o: FUZZ_RENAMES = $(foreach name,$(FUZZ_REPLACED),-D$(name)=fuzz_$(name))

$(FUZZ_BUILD)/%.o: %.c mk/fuzz.mk
	@mkdir -p $(@D)
	$(if $(V),,@echo "cc $<";) clang $(FUZZ_CFLAGS) $(PLAIN_CPPFLAGS) $(FUZZ_RENAMES) -MMD -MP -c -o $@ $<

-include $(FUZZ_OBJECTS:.o=.d)

$(FUZZ_BUILD)/client: $(FUZZ_OBJECTS)
	$(if $(V),,@echo "link $@";) clang $(FUZZ_CFLAGS) -o $@ $^ $(CLIENT_LIBS)

fuzz:
	@scripts/install-packages fuzz
	@$(MAKE) $(FUZZ_BUILD)/client
	@mkdir -p $(FUZZ_BUILD)/corpus
	@gzip -c test/fuzz/seeds/plain.csv >$(FUZZ_BUILD)/corpus/gzip
	@iconv -f UTF-8 -t UTF-16 test/fuzz/seeds/notes.csv >$(FUZZ_BUILD)/corpus/utf16
	$(FUZZ_BUILD)/client -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 -close_fd_mask=3 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_BUILD)/corpus test/fuzz/seeds

.PHONY: fuzz
