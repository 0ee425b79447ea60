import struct
import zlib
from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageCms

from snellen.core.errors import BadImage
from snellen.core.image import Image
from snellen.media.picture import Limits, decode, prepare, verify

RED, WHITE = (255, 0, 0), (255, 255, 255)


def flag():
    """White, with a red top left quarter."""
    pixels = PIL.Image.new("RGB", (64, 32), WHITE)
    pixels.paste(RED, (0, 0, 32, 16))
    return pixels


def noise(width, height):
    return PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), "u1"))


def saved(pixels, format_, **options):
    buffer = BytesIO()
    pixels.save(buffer, format_, **options)
    return buffer.getvalue()


def image(data):
    return Image("photo.jpg", lambda: data)


def sent(data, limits=None):
    picture = prepare(image(data), limits or Limits())
    pixels = PIL.Image.open(BytesIO(picture.data))
    assert (pixels.size, pixels.get_format_mimetype()) == (
        (picture.width, picture.height),
        picture.mime,
    )
    return pixels, [note.partition(":")[0] for note in picture.notes]


def assert_flag(pixels):
    assert pixels.size == (64, 32)
    assert pixels.getexif().get(274, 1) == 1
    assert pixels.convert("RGB").getpixel((8, 8)) == pytest.approx(RED, abs=12)
    assert pixels.convert("RGB").getpixel((56, 24)) == pytest.approx(WHITE, abs=12)


def srgb():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    "data",
    [
        saved(flag(), "JPEG"),
        saved(flag(), "JPEG", progressive=True, icc_profile=srgb()),
        saved(flag(), "JPEG") + b"a trailer",
        saved(flag().convert("L"), "PNG"),
        saved(flag().convert("P"), "PNG"),
        saved(flag().convert("RGBA"), "PNG"),
    ],
    ids=range(6),
)
def test_a_file_that_needs_no_change_is_sent_byte_for_byte(data):
    picture = prepare(image(data))
    assert (picture.data, picture.notes) == (data, ())


@pytest.mark.parametrize("format_", ["WEBP", "GIF", "BMP", "TIFF"])
def test_other_formats_are_re_encoded_whatever_the_extension(format_):
    pixels, kinds = sent(saved(flag(), format_))
    assert_flag(pixels)
    assert kinds == ["image re-encoded"]


def test_a_format_that_the_model_takes_is_kept():
    data = saved(flag(), "WEBP")
    assert prepare(image(data), Limits(formats=("image/png", "image/webp"))).data == data


def test_a_phones_heic_is_upright():
    assert_flag(sent(Path(__file__).with_name("phone.heic").read_bytes())[0])


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(
    ("orientation", "turn"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (4, "FLIP_TOP_BOTTOM"),
        (5, "TRANSPOSE"),
        (6, "ROTATE_90"),
        (7, "TRANSVERSE"),
        (8, "ROTATE_270"),
    ],
)
def test_exif_orientation_is_applied_once(format_, orientation, turn):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    data = saved(flag().transpose(PIL.Image.Transpose[turn]), format_, exif=exif)
    assert_flag(sent(data)[0])
    assert_flag(decode(image(data))[0])


def test_transparency_is_laid_on_white():
    alpha = PIL.Image.new("RGBA", (64, 32), (0, 0, 0, 0))
    alpha.paste((*RED, 255), (0, 0, 32, 16))
    palette = PIL.Image.new("P", (64, 32), 0)
    palette.putpalette([0, 0, 0, *RED])
    palette.paste(1, (0, 0, 32, 16))
    for data in (saved(alpha, "PNG"), saved(palette, "PNG", transparency=0)):
        pixels, kinds = sent(data)
        assert_flag(pixels)
        assert "image transparency" in kinds


def test_cmyk_keeps_its_colours():
    pixels, kinds = sent(saved(flag().convert("CMYK"), "JPEG"))
    assert_flag(pixels)
    assert (pixels.mode, kinds[0]) == ("RGB", "image colour")


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGBA", "CMYK", "YCbCr", "LAB", "F"])
def test_any_colour_mode_looks_as_a_person_sees_it(mode):
    pixels = PIL.Image.new("RGB", (64, 32), WHITE)
    pixels.paste((0, 0, 0), (0, 0, 32, 32))
    data = saved(pixels.convert(mode), "TIFF")
    for seen in (sent(data)[0].convert("RGB"), decode(image(data))[0]):
        assert seen.getpixel((8, 8)) + seen.getpixel((56, 8)) == pytest.approx(
            (0, 0, 0, *WHITE), abs=12
        )


def test_an_embedded_profile_is_applied():
    swapped = srgb().replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    stored = PIL.Image.merge("RGB", flag().split()[::-1])
    pixels, _ = sent(saved(stored, "PNG", icc_profile=swapped))
    assert_flag(pixels)
    assert "icc_profile" not in pixels.info


@pytest.mark.parametrize(
    ("values", "format_"),
    [
        (np.array([[0, 32896, 65535]], "u2"), "PNG"),
        (np.array([[0, 32896, 65535]], "i4"), "TIFF"),
        (np.array([[np.nan, 0.502, 1]], "f4"), "TIFF"),
        (np.array([[-1000, 4, 1000]], "f4"), "TIFF"),
    ],
)
def test_deep_grey_is_scaled_not_clipped(values, format_):
    pixels, _ = sent(saved(PIL.Image.fromarray(values), format_))
    assert list(pixels.convert("L").tobytes()) == [0, 128, 255]


@pytest.mark.parametrize("format_", ["GIF", "PNG", "WEBP", "MPO", "TIFF"])
def test_only_the_first_frame_is_sent(format_):
    pixels, kinds = sent(saved(flag(), format_, save_all=True, append_images=[noise(64, 32)]))
    assert_flag(pixels)
    assert "image first frame" in kinds


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF"])
@pytest.mark.parametrize("use", [prepare, decode, verify])
def test_a_cut_off_file_fails_by_name(format_, use):
    data = saved(noise(64, 64), format_)
    with pytest.raises(BadImage, match=r"^photo\.jpg: .*damaged"):
        use(image(data[: len(data) // 2]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><p>Sign in", "web page"),
        (b"TOKEN=abc", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
    ],
)
def test_what_is_no_picture_is_never_sent(data, cause):
    with pytest.raises(BadImage, match=cause):
        prepare(image(data))


@pytest.mark.parametrize("side", [12_500, 100_000])
def test_a_decompression_bomb_is_refused_from_its_header(side):
    data = saved(flag(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(BadImage, match="150,000,000 pixels"):
        prepare(image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]))


def test_a_heavy_picture_is_fitted_to_the_byte_limit():
    picture = prepare(image(saved(noise(900, 600), "PNG")), Limits(max_bytes=100_000))
    assert 50_000 < len(picture.data) <= 100_000
    assert picture.notes[0] == f"image resized: 900x600 to {picture.width}x{picture.height}"


@pytest.mark.parametrize(
    ("size", "fitted"), [((1, 1), (28, 28)), ((300, 10), (300, 28)), ((3000, 10), (3000, 60))]
)
def test_tiny_and_thin_pictures_are_adjusted(size, fitted):
    pixels, kinds = sent(saved(noise(*size), "PNG"), Limits(min_side=28, max_aspect=50))
    assert pixels.size == fitted
    assert kinds[0] in ("image resized", "image padded")


@given(st.integers(1, 700), st.integers(1, 700), st.integers(30, 400), st.integers(900, 50_000))
def test_any_size_ends_within_every_limit(width, height, side, area):
    limits = Limits(max_side=side, max_pixels=area, min_side=28, max_aspect=4)
    pixels, _ = decode(image(saved(PIL.Image.new("L", (width, height)), "PNG")), limits)
    short, long = sorted(pixels.size)
    assert 28 <= short <= long <= min(side, 4 * short)
    assert short * long <= area


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["JPEG", "PNG", "GIF", "TIFF"]), st.integers(0, 150), st.binary(max_size=4))
def test_damage_gives_a_picture_or_a_named_failure(format_, at, junk):
    data = saved(flag(), format_)
    try:
        outcome = prepare(image(data[:at] + junk + data[at + 1 :]), Limits(max_side=64)).mime
    except BadImage as error:
        outcome = str(error)
    assert outcome.startswith(("image/", "photo.jpg: "))
