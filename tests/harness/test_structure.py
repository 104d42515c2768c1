# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each rule of the source, on a small tree that keeps it and one that won't.
"""

import pytest

from harness import chroot, kernel, process, structure

HEADER = """\
/**
 * DOC: Rings
 *
 * Of no declaration.
 */
#include <linux/types.h>

struct elsewhere;
typedef int (*srn_callback)(int);
extern int srn_count;
SRN_ERROR(A, a)

/**
 * struct srn_ring - a ring
 * @size: in bytes
 * @ring: rings the doorbell
 */
struct srn_ring {
\tint size;
\tvoid (*ring)(int index);
};
static_assert(sizeof(struct srn_ring) == 16, "{");

/**
 * srn_size() - tell the size
 * @ring: the ring
 *
 * Return: the bytes.
 */
static inline int srn_size(const struct srn_ring *ring)
{
\treturn abs(ring->size);
}

/**
 * SRN_TWICE() - double
 * @x: a number
 *
 * Return: twice that.
 */
#define SRN_TWICE(x) \\
\tadd(x, x)
"""
STEP = "static int\nstep(int a,\n\tint b)\n{\n\treturn a + b;\n}\n"
GOOD = {
    "drivers/core/Kbuild": "",
    "drivers/core/control/dump/dump.h": "",
    "drivers/core/control/main.c": '#include "control/dump/dump.h"\n'
                                   '#include "verbs/qp.h"\n',
    "drivers/core/verbs/qp.h": "#include <softrnic/ring.h>\n",
    "drivers/core/verbs/qp.c": f"static int step(int a, int b);\n{STEP}"
                               "static DEFINE_MUTEX(a);\n",
    "drivers/core/net/path.c": '#include <net/udp.h>\n#include "lib/table.h"\n'
                               '#include "compat/features.h"\n'
                               '/*\n#include "verbs/qp.h"\n */\n'
                               "static DEFINE_MUTEX(b);\n",
    "drivers/core/lib/table.h": "",
    "drivers/hw/acme/Kbuild": "obj-m += softrnic_acme.o\n",
    "drivers/hw/acme/acme.h": "",
    "drivers/hw/acme/main.c": f'#include "acme.h"\n{STEP}',
    "include/softrnic/ring.h": HEADER,
}


@pytest.fixture
def tree(tmp_path):
    def write(changes):
        for name, text in {**GOOD, **changes}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


@pytest.fixture(scope="module")
def linux():
    return kernel.stock(kernel.DEFAULT)


def test_a_good_tree_passes(tree, linux):
    top = tree({})
    assert [*structure.upward_includes(top), *structure.repeated_statics(top),
            *structure.kernel_doc(top, linux)] == []


@pytest.mark.parametrize("name, include, fault", [
    ("drivers/core/net/a.c", '"verbs/qp.h"', "from a layer above"),
    ("drivers/core/net/a.h", "<verbs/qp.h>", "from a layer above"),
    ("drivers/core/verbs/a.c", '"control/dump/dump.h"', "from a layer above"),
    ("drivers/core/net/a.c", '"lib/../verbs/qp.h"', 'not "LAYER/FILE"'),
    ("drivers/core/verbs/a.c", '"qp.h"', 'not "LAYER/FILE"'),
    ("drivers/core/net/a.c", '"../../hw/acme/acme.h"', 'not "LAYER/FILE"'),
    ("drivers/core/a.c", "<linux/mm.h>", "in none of the layers"),
    ("drivers/core/misc/a.h", "<linux/mm.h>", "in none of the layers"),
    ("drivers/hw/acme/a.c", '"../../core/lib/table.h"', "the core's own"),
    ("drivers/hw/shared/a.h", '"verbs/qp.h"', "the core's own"),
    ("include/softrnic/a.h", '"lib/table.h"', "the core's own")])
def test_includes(tree, name, include, fault):
    found, = structure.upward_includes(tree({name: f"#include {include}\n"}))
    assert found.startswith(name) and fault in found


def test_a_declaration_does_not_hide_an_upward_call(tree, linux):
    sources = {
        "drivers/core/verbs/a.c": "int low(void);"
                                  "int high(void) { return low(); }",
        "drivers/core/net/b.c": "int high(void), printk(void);"
                                "int low(void) { return high() + printk(); }"}
    top = tree(sources)
    assert "no object" in next(structure.upward_symbols(top, linux, top))
    for name in sources:
        process.run(chroot.command(
            linux.compiler, ["gcc", "-c", name, "-o", f"{name[:-1]}o"],
            {kernel.MOUNT: top}, kernel.MOUNT), "compile")
    assert list(structure.upward_symbols(top, linux, top)) == [
        "drivers/core/net/b.o refers to high, of drivers/core/verbs/a.o "
        "above it"]


@pytest.mark.parametrize("name, text", [
    ("drivers/core/lib/a.c", STEP),
    ("drivers/core/lib/a.c", "static __printf(1, 2) struct a *step(char *f, "
                             "...)\n\t__must_hold(lock)\n{\n}\n"),
    ("drivers/hw/acme/a.c", STEP)])
def test_a_static_name_twice_in_a_module(tree, name, text):
    found, = structure.repeated_statics(tree({name: text}))
    assert found.startswith("step() is in ") and name in found


@pytest.mark.parametrize("text, fault", [
    ("struct srn_cq {\n\tint a;\n};\n", "struct srn_cq has no"),
    ("/* Plain. */\nenum srn_kind {\n\tA,\n};\n", "enum srn_kind has no"),
    ("enum {\n\tA,\n};\n", "enum {...} has no"),
    ("__printf(1, 2)\nint srn_log(char *f, ...);\n", "srn_log() has no"),
    ("static inline struct a *srn_a(void)\n{\n}\n", "srn_a() has no"),
    ("/**\n * DOC: More\n *\n * Text.\n */\nvoid srn_b(void);\n",
     "srn_b() has no"),
    ("/**\n * srn_c() - c\n */\nvoid srn_c(int size);\n", "'size' not descr"),
    ("/**\n * srn_d() - d\n */\nint srn_d(void);\n", "return value")])
def test_kernel_doc(tree, linux, text, fault):
    top = tree({"include/softrnic/ring.h": f"{HEADER}\n{text}"})
    assert fault in next(structure.kernel_doc(top, linux))
