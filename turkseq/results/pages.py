"""What the report and the expert's page share: templates that escape, and media inside the page."""

import base64
import io
from collections.abc import Callable, Mapping
from pathlib import Path

import jinja2
from PIL import Image, ImageOps

from turkseq.jobfile.media import MEDIA_TYPES, stored_path
from turkseq.jobfile.spec import JobSpec
from turkseq.mturk.description import Field, describe

MEDIA_KINDS = ("image", "audio", "video")
_BYTES_A_PIXEL = 0.15  # what a photo takes at this quality; a file within that is left as it is
_QUALITY = 80
_LONGEST_SIDE = 16_383  # that WebP allows


def render(name: str, filters: Mapping[str, Callable[..., object]], **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("turkseq.results"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= filters
    return templates.get_template(name).render(values)


def shown_fields(spec: JobSpec, cells: Mapping[str, str]) -> tuple[Field, ...]:
    """What workers saw of an item, as text and media, under the columns' own names."""
    return describe(spec, cells, blind=False, rich=False).fields


def embedded(link: str, home: Path, most_pixels: int, most_bytes: int) -> str | None:
    """A local file as a data URL. A large picture is shrunk."""
    path = stored_path(home, link)
    if path is None or not path.is_file():
        return None
    media_type, data = MEDIA_TYPES[path.suffix], path.read_bytes()
    if media_type.startswith("image") and len(data) > most_pixels * _BYTES_A_PIXEL:
        shrunk = _shrunk(data, most_pixels)
        if shrunk and len(shrunk[1]) < len(data):
            media_type, data = shrunk
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}" if len(data) <= most_bytes else None


def _shrunk(data: bytes, most_pixels: int) -> tuple[str, bytes] | None:
    """None for an animation, and for what Pillow cannot read and a browser still may."""
    try:
        with Image.open(io.BytesIO(data)) as image:
            # A phone's JPEG may hold a preview as a second frame.
            if getattr(image, "is_animated", False) and image.format != "MPO":
                return None
            scale = min(
                1, (most_pixels / (image.width * image.height)) ** 0.5, _LONGEST_SIDE / max(image.size)
            )
            longest = round(max(image.size) * scale)
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            picture = ImageOps.exif_transpose(image)
    except (OSError, Image.DecompressionBombError):
        return None
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA") else None
    if picture.mode == "I;16":  # `convert` would clip it to white
        picture = picture.point(lambda value: value / 256)
    kind, mode = ("webp", "RGBA") if picture.has_transparency_data else ("jpeg", "RGB")
    picture = picture.convert(mode)
    picture.thumbnail((longest, longest))
    picture.save(saved := io.BytesIO(), kind, quality=_QUALITY, icc_profile=profile)
    return f"image/{kind}", saved.getvalue()
