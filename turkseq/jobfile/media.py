"""Images, audio and video. Local files are checked by content and stored under their hash; URLs, by form."""

import base64
import hashlib
import io
import ipaddress
import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from turkseq.base.errors import InputError
from turkseq.base.text import MEGABYTE, read_bytes, some
from turkseq.jobfile.spec import LOCAL_MEDIA, FieldKind
from turkseq.tables.formats import BINARY

MOST_BYTES = 50 * MEGABYTE
_MOST_INLINE = 30_000  # characters of a data URI that may stay in a HIT's page

# What every browser shows and none can run, so no SVG: stored suffix, type, and how the file starts.
_FORMATS = [
    (".png", "image/png", rb"\x89PNG\r\n\x1a\n"),
    (".jpg", "image/jpeg", rb"\xff\xd8\xff"),
    (".gif", "image/gif", rb"GIF8[79]a"),
    (".webp", "image/webp", rb"RIFF....WEBP"),
    (".avif", "image/avif", rb"....ftypavi[fs]"),
    (".bmp", "image/bmp", rb"BM....\0\0\0\0"),
    (".wav", "audio/wav", rb"RIFF....WAVE"),
    (".mp3", "audio/mpeg", rb"ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]"),
    (".ogg", "audio/ogg", rb"OggS"),
    (".flac", "audio/flac", rb"fLaC"),
    (".m4a", "audio/mp4", rb"....ftyp(M4A |mp42|isom)"),
    (".mp4", "video/mp4", rb"....ftyp(mp4[12]|iso[m2-6]|avc1|M4V |dash|qt  )"),
    (".webm", "video/webm", rb"\x1a\x45\xdf\xa3.{,60}webm"),
]
MEDIA_TYPES = {suffix: media_type for suffix, media_type, _ in _FORMATS}

# Formats that browsers refuse are named too, so that they get a message and are not shown as text.
_RARE_IMAGES, _RARE_AUDIO = (".tif", ".tiff", ".heic", ".heif", ".dcm"), (".aif", ".aiff", ".wma")
_RARE_VIDEO = (".mkv", ".avi", ".wmv", ".mpg", ".mpeg", ".ogv")
SUFFIXES: dict[FieldKind, tuple[str, ...]] = {
    "image": (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg", *_RARE_IMAGES),
    "audio": (".wav", ".mp3", ".ogg", ".oga", ".opus", ".flac", ".m4a", *_RARE_AUDIO),
    "video": (".mp4", ".m4v", ".mov", ".webm", *_RARE_VIDEO),
}

_SITE = re.compile(r"https?://(?:[^/?#@\s]*@)?(\[[\da-f:]+\]|[^/?#:\s]+)", re.IGNORECASE)
_SHARING_PAGE = re.compile(
    r"https?://(?:drive\.google\.com/(?:file/d/|open\?)|github\.com/[^/]+/[^/]+/blob/(?!.*raw=)"
    r"|www\.dropbox\.com/.*[?&]dl=0|\w+\.wikipedia\.org/wiki/File:|commons\.wikimedia\.org/wiki/File:)"
)


def kind_by_name(name: str) -> FieldKind:
    """What a file's name, a URL or a data URI stands for."""
    if name.startswith(BINARY):
        name = _suffix(base64.b64decode(name[len(BINARY) :][:96])) or ""
    plain = _plain(name)
    kinds = (
        kind for kind, own in SUFFIXES.items() if plain.endswith(own) or plain.startswith(f"data:{kind}/")
    )
    return next(kinds, "text")


def unshowable(name: str) -> str | None:
    """What the name stands for, if that is neither text nor media."""
    if _plain(name).endswith(".pdf"):
        return "PDF files"
    return "binary data" if name.startswith(BINARY) and kind_by_name(name) == "text" else None


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def stored_path(home: Path, link: str) -> Path | None:
    """Where the state folder keeps the file behind a local link."""
    return home / link.lstrip("/") if link.startswith(LOCAL_MEDIA) else None


@dataclass
class Media:
    """The media that a job's items name."""

    roots: list[Path]  # a table from elsewhere must not be able to publish any picture on the disk
    names: dict[Path | bytes, str] = field(default_factory=dict)  # of the files to store
    sites: dict[tuple[str, str], str] = field(default_factory=dict)  # a URL for each scheme and host

    def link(self, cell: str, base: Path, kind: FieldKind) -> str:
        """Check what a cell names, and give the address that workers will load it from."""
        if is_url(cell):
            return self._remote(cell)
        if cell.startswith("data:"):
            return self._embedded(cell, kind)
        if re.match(r"\w{2,}://|www\.", cell):
            raise InputError(
                f"a browser cannot load {some([cell])}; give an https:// address or a local file"
            )
        path = base / cell.replace("\\", "/")
        if not any(path.resolve().is_relative_to(root.resolve()) for root in self.roots):
            raise InputError(
                f"{path} is outside the job's folder; set media_folder to a folder that holds it"
            )
        if path not in self.names:
            self.names[path] = _checked_name(str(path), _read(path), kind)
        return LOCAL_MEDIA + _of_kind(self.names[path], str(path), kind)

    def check_public(self, *, secure: bool) -> None:
        """For workers who are strangers, on a page that is `secure` or not."""
        for (scheme, host), url in self.sites.items():
            if _is_private(host):
                raise InputError(f"workers cannot load {url[:200]}, which only your own network reaches")
            if secure and scheme == "http":
                raise InputError(f"browsers block {url[:200]} on the workers' secure page; use https://")

    def copy_to(self, home: Path) -> None:
        from turkseq.tables.output import replacing

        folder = home / LOCAL_MEDIA.strip("/")
        for source, name in self.names.items():
            if not (folder / name).exists():
                data = source if isinstance(source, bytes) else _read(source)
                if not name.startswith(hashlib.sha256(data).hexdigest()):
                    raise InputError(f"{source!s} changed while it was being added; add the job again")
                folder.mkdir(mode=0o700, exist_ok=True)
                with replacing(folder / name) as file:
                    file.write(data)

    def _remote(self, url: str) -> str:
        if (site := _SITE.match(url)) is None or not url.isprintable():
            raise InputError(f"{some([url])} is not an address")
        if _SHARING_PAGE.match(url):
            raise InputError(f"{url[:200]} is a page about a file; give the address of the file itself")
        if _plain(url).endswith(_RARE_IMAGES + _RARE_AUDIO + _RARE_VIDEO):
            raise InputError(f"most browsers cannot show {url[:200]}; use one of {' '.join(MEDIA_TYPES)}")
        self.sites.setdefault((url.partition(":")[0].lower(), site[1].lower()), url)
        return url

    def _embedded(self, uri: str, kind: FieldKind) -> str:
        encoded = uri.partition(";base64,")[2]
        try:
            data = base64.b64decode(encoded)
        except ValueError:
            data = b""
        name = _of_kind(_checked_name("the data in the cell", data, kind), "the data in the cell", kind)
        if len(encoded) <= _MOST_INLINE:
            return f"data:{MEDIA_TYPES[Path(name).suffix]};base64,{''.join(encoded.split())}"
        self.names[data] = name
        return LOCAL_MEDIA + name


def _plain(name: str) -> str:
    return (re.split("[?#]", name)[0] if is_url(name) else name).lower()


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host.strip("[]")).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan"))


def _read(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    return read_bytes(path, MOST_BYTES)


def _suffix(data: bytes, kind: FieldKind = "text") -> str | None:
    """An MP4 file starts in the same way whether it holds sound or video, so the column's `kind` decides."""
    fitting = [suffix for suffix, _, signature in _FORMATS if re.match(signature, data, re.DOTALL)]
    return max(fitting, key=lambda suffix: MEDIA_TYPES[suffix].startswith(kind), default=None)


def _checked_name(what: str, data: bytes, kind: FieldKind) -> str:
    suffix = _suffix(data, kind)
    if suffix is None or (suffix in SUFFIXES["image"] and not _is_whole_image(data)):
        raise InputError(f"{what} is empty, damaged or of another format than {' '.join(MEDIA_TYPES)}")
    return hashlib.sha256(data).hexdigest() + suffix


def _is_whole_image(data: bytes) -> bool:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            if image.format == "PNG":
                image.verify()  # by its checksums, which is far quicker than drawing it
            else:
                image.draft(None, (1, 1))
                image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False
    return True


def _of_kind(name: str, what: str, kind: FieldKind) -> str:
    if not MEDIA_TYPES[Path(name).suffix].startswith(kind):
        raise InputError(f"{what} is not {'an image' if kind == 'image' else kind}")
    return name
