# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<dir>] builds a libFuzzer program from each C file here.

O ?= ../../build/fuzz
CC := clang

fuzzers := $(patsubst %.c,$(O)/%,$(wildcard *.c))
library := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c))

all: $(fuzzers)

include ../unit/pure.mk

# The kernel's static_assert() needs no message.
flags += -Ilib -Wno-c2x-extensions
# Only the code under test guides the search, and counts as coverage.
$(pure_objects): flags += -fsanitize=fuzzer-no-link
$(library): $(wildcard lib/*.h)
$(O)/store: LDLIBS += -lZydis
$(O)/store_arm64: LDLIBS += -lcapstone

$(fuzzers): %: %.o $(library) $(pure_objects)
	$(CC) $(flags) -fsanitize=fuzzer $(CFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: all
