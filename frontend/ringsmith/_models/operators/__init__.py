"""ONNX's operators, in NumPy. The same code traces a circuit and folds its constants.

An operator takes the node's inputs by position and its attributes by name, so one function serves
both sides of an opset that made an attribute an input. It may also ask, by these names, for the
`opset`, the number of `outputs`, and the `rows`. An attribute that makes no difference here is
still a parameter, so that an unknown one is refused.

Several outputs come as a tuple. One that is a function is called only if the model uses it.
"""

from . import classical, elementwise, layers, reductions, shapes, trees
from .common import Operator

OPERATORS: dict[str, Operator] = {
    **classical.OPERATORS,
    **trees.OPERATORS,
    **elementwise.OPERATORS,
    **layers.OPERATORS,
    **reductions.OPERATORS,
    **shapes.OPERATORS,
}
