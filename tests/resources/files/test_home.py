from resources.files.home import last_log_lines, open_log, trim_log


def test_a_log_stays_bounded_while_its_writer_keeps_it_open(tmp_path):
    path = tmp_path / "logs" / "api.log"
    with open_log(path) as log:
        for number in range(1000):
            log.write(b"line %d\n" % number)
            trim_log(path, limit_bytes=100)
    files = sorted(path.parent.iterdir(), reverse=True)
    assert [file.name for file in files] == ["api.log.1", "api.log"]
    assert all(file.stat().st_size <= 100 for file in files)
    assert "".join(file.read_text() for file in files).endswith(
        "".join(f"line {n}\n" for n in range(990, 1000))
    )


def test_the_last_lines_of_a_log_survive_broken_bytes(tmp_path):
    path = tmp_path / "api.log"
    path.write_bytes(b"\xff" * 100_000 + "\nОшибка\n\n".encode())
    assert last_log_lines(path)[-1] == "Ошибка"
