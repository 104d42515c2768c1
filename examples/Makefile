# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# make [O=<dir>] builds the example that "make demo" runs.

O ?= ../build/examples
CFLAGS ?= -O1 -g

$(O)/gather: gather.c
	@mkdir -p $(@D)
	$(CC) -Wall -Werror $(CFLAGS) -o $@ $< -libverbs
