# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<dir>] builds the C programs, keeping their folders.

O ?= ../../build/selftests
CFLAGS ?= -O1 -g
# CONFIG() overrides its own default initializers on purpose.
WARNINGS := -Wall -Wextra -Werror -Wno-override-init -Wno-sign-compare \
	    -Wno-missing-field-initializers -Wno-unused-parameter
LDLIBS := -libverbs -lmlx5 -pthread \
	  $(shell sed -n 's/^typeof(\(.*\)) .*/-Wl,--wrap=\1/p' lib/remote_verbs.c)

programs := $(patsubst %.c,$(O)/%,$(wildcard adapter/*.c transport/*.c tools/*.c))
machine := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
library := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c lib/$(machine)/*.c))
firmware_programs := $(patsubst %.c,$(O)/%,$(wildcard firmware/*.c firmware/tools/*.c))
firmware_library := $(patsubst %.c,$(O)/%.o,$(wildcard firmware/lib/*.c))
steady_programs := $(patsubst %.c,$(O)/%,$(wildcard steady/tools/*.c))
steady_library := $(patsubst %.c,$(O)/%.o,$(wildcard steady/lib/*.c))
programs += $(firmware_programs) $(steady_programs)

all: $(programs)

$(steady_programs): $(steady_library)
$(firmware_programs) $(steady_programs): $(firmware_library)
$(firmware_programs) $(steady_programs): LDLIBS += -lrdmacm

$(programs): %: %.o $(library)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c $(wildcard lib/*.h */lib/*.h)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Ilib -Ifirmware/lib -Isteady/lib $(WARNINGS) $(CFLAGS) \
		-c -o $@ $<

clean:
	$(RM) $(programs) $(programs:=.o) $(library) $(firmware_library) $(steady_library)

.PHONY: all clean
