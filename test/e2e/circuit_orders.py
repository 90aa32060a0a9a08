"""The lines of random circuits that compare, and the layers that are built on comparisons.

Reals that a line compares pass through `compared`, by which the reference sees their near ties.
"""

import math

from circuit_forms import Forms

# An exact scheme has a table for each comparison, which must cover the difference of two of these.
WIDEST = 500
# Each stage of a sorting network is some thirty levels deep.
LONGEST_SORT = 5


class Orders(Forms):
    def corners(self):
        a, b, axis = self.a, self.b, self.axis
        if max(a.bound, b.bound) > WIDEST:
            return
        yield f"abs({a})", a.bound, 0
        yield f"rs.relu({a})", a.bound, 0
        yield f"np.{self.rng.choice(['maximum', 'minimum'])}({a}, {b})", max(a.bound, b.bound), 0
        yield f"np.maximum({a}, np.roll({a}, 1, -1))", a.bound, 0
        yield f"np.clip({a}, {self.constant(self.last)}, 1)", 3, 0
        yield f"{a}.{self.rng.choice(['max', 'min'])}(axis={axis})", a.bound, 0
        if self.n <= LONGEST_SORT:
            yield f"np.sort({a}, {axis})", a.bound, 0
        if self.n <= LONGEST_SORT and self.family == "real":
            yield f"np.median({a}, {axis})", a.bound, 0
            yield f"np.percentile({a}, [10, 75], {axis})", a.bound, 0

    def comparisons(self):
        a, b, c, rng = self.a, self.b, self.c, self.rng
        if self.family == "modular":
            for other in b, f"np.roll({a}, 1, -1)", 1:
                yield f"({a} {rng.choice(['==', '!='])} {other}) * {c}", 1, 0
            return
        order = rng.choice(["less", "less_equal", "greater", "greater_equal", "equal", "not_equal"])
        if max(a.bound, b.bound) > WIDEST:
            # Only inputs have digits.
            if a.name.startswith("x"):
                yield f"np.{order}({a}, np.roll({a}, 1, -1))", 1, 0
                yield f"np.{order}({a}, {rng.randint(-3, 3)})", 1, 0
            return
        for other in b, f"np.roll({a}, 1, -1)", self.constant(self.last):
            yield f"np.{order}(*compared({a}, {other}))", 1, 0
        yield f"np.where(np.{order}(*compared({a}, {b})), {a}, {c})", max(a.bound, c.bound), 0
        yield f"np.where(compared({a}, 0)[0], {b}, {c})", max(b.bound, c.bound), 0
        yield f"np.sign(compared({a}, 0)[0])", 1, 0
        yield f"np.{rng.choice(['argmax', 'argmin'])}(*compared({a}), {self.axis})", self.n, 0
        yield f"np.digitize(*compared({a}, np.array([-1, 0, 1])))", 3, 0
        yield f"np.histogram(*compared({a}, np.array([-1, 0, 1, 2])))[0]", self.size, 0
        if self.n <= LONGEST_SORT:
            yield f"np.argsort(*compared({a}), {self.axis}, kind='stable')", self.n, 0

    def quotients(self):
        a, b, k = self.a, self.b, self.rng.choice([2, 3, 7, 10, 16])
        if a.bound > WIDEST and not a.name.startswith("x"):
            return
        yield f"{a} // {self.rng.choice([k, -k])}", a.bound / k + 1, 0
        yield f"{a} % {k}", k, 0
        yield f"{a} >> {k % 4}", a.bound, 0
        yield f"({a} + 0) & {k}", k, 0
        yield f"rs.take({self.constant(k)}, {a} % {k})", 3, 0
        yield f"{b}[{a} % len({b})]", b.bound, 0

    def layers(self):
        a, b, axis, bound = self.a, self.b, self.axis, self.a.bound
        unit = f"({a} / {math.ceil(bound)})"
        yield f"rs.softmax({a}, {axis})", 1, 0
        yield f"np.exp({a}) / np.exp({a}).sum({axis}, keepdims=True)", 1, 0
        yield f"rs.layer_norm({a}, {axis}, eps=0.01)", math.sqrt(self.n), 0
        yield f"rs.{self.rng.choice(['gelu', 'silu'])}({a})", bound, 0
        yield f"{b} / (1 + np.exp(-{a}))", b.bound, 0
        yield f"0.001 / (1.001 + {unit})", 1, 0
        yield f"np.sqrt(1.0001 + {unit})", 1.5, 0
        yield f"np.linalg.norm(2 + {unit}, axis={axis})", 3 * math.sqrt(self.n), 0
        system = f"4 * np.eye({self.last}) + reals(1, {self.last}, {self.last}) / {self.last}"
        yield f"np.linalg.solve({system}, {a}[..., None])", bound, 0
        smooth = self.rng.choice(["sin", "tan", "arctan", "arcsin", "sinh", "arctanh", "exp2"])
        yield f"np.{smooth}({unit} / 2)", 1.5, 0


def draw_order(rng, family, a, pool):
    """A line's text, bound and depth; none if no form of the drawn group takes `a`."""
    groups = {
        Orders.corners: family != "modular",
        Orders.comparisons: 1,
        Orders.quotients: family != "modular" and a.array.dtype.kind in "iu",
        Orders.layers: family == "real",
    }
    (group,) = rng.choices(list(groups), groups.values())
    forms = list(group(Orders(rng, family, a, pool)))
    return rng.choice(forms) if forms else None
