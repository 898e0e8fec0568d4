import stat

import pytest

from bothways.errors import Invalid
from bothways.settings import Settings


def test_the_data_directory_is_closed_to_other_users(tmp_path):
    tmp_path.chmod(0o755)
    assert stat.S_IMODE(Settings(data_dir=tmp_path).private_folder().stat().st_mode) == 0o700


def test_a_folder_that_all_users_share_is_refused_and_left_open(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(Invalid, match="shared by all users"):
        Settings(data_dir=tmp_path).private_folder()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1777
