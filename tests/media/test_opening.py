"""The quick reader of JPEG headers must agree with Pillow, or give no answer."""

import random
from io import BytesIO

import PIL.Image
import pytest
from PIL import ImageCms

from snellen.media.appearance import looks_as_stored
from snellen.media.opening import open_header, plain_jpeg_size


def jpeg(mode="RGB", **options):
    buffer = BytesIO()
    PIL.Image.new(mode, (40, 30)).save(buffer, "JPEG", **options)
    return buffer.getvalue()


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"comment": "hello"}])
def test_a_plain_jpeg_has_its_size_read(mode, options):
    assert plain_jpeg_size(jpeg(mode, **options)) == (40, 30)


def test_metadata_cmyk_and_cut_files_are_left_to_pillow():
    exif = PIL.Image.Exif()
    exif[274] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    files = [jpeg(exif=exif), jpeg(icc_profile=profile), jpeg("CMYK"), jpeg()[:-9], b""]
    assert [plain_jpeg_size(each) for each in files] == [None] * 5


def test_a_damaged_header_gets_pillows_size_or_none():
    dice, whole, read = random.Random(0), jpeg(), 0
    for _ in range(2000):
        data = bytearray(whole)
        data[dice.randrange(len(data))] = dice.choice([0, 1, 255, dice.randrange(256)])
        if size := plain_jpeg_size(bytes(data)):
            opened, read = open_header(bytes(data)), read + 1
            assert (opened.size, looks_as_stored(opened)) == (size, True)
    assert 0 < read < 2000
