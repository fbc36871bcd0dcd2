"""The cuts of the paper's entanglement study, for images that ``encode_images`` has encoded."""

from qwitlab.model.errors import InputError
from qwitlab.model.options import checked_count


def window(image_shape: tuple[int, int], top: int, left: int, height: int, width: int) -> list[int]:
    """Return the qubits of a rectangle of pixels, as a ``part`` for the Schmidt functions.

    Raises:
        InputError: If the rectangle is empty or leaves the image.

    >>> window((28, 28), top=1, left=3, height=2, width=2)
    [31, 32, 59, 60]
    """
    top, left = checked_count(top, "top", 0), checked_count(left, "left", 0)
    bottom, right = top + checked_count(height, "height"), left + checked_count(width, "width")
    rows, columns = image_shape
    if bottom > rows or right > columns:
        raise InputError(
            f"the window ends at row {bottom - 1}, column {right - 1}, outside an image of {rows} "
            f"× {columns}. Move it, or make it smaller."
        )
    return [row * columns + column for row in range(top, bottom) for column in range(left, right)]
