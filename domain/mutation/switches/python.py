import os


# The defaults keep the real functions, since a test may mock them.
def make(folder: str, open=os.open, read=os.read, write=os.write, seek=os.lseek, close=os.close):
    journal = open(folder + "/journal", os.O_WRONLY | os.O_APPEND)
    on, end, noted, counts = 0, -1, set(), {}

    def load() -> None:
        nonlocal on, end
        file = open(folder + "/fault", os.O_RDONLY)
        on, end = int(read(file, 20)), -1
        close(file)
        counts.clear()

    def note(text: str) -> None:
        nonlocal end
        write(journal, ("\n@gate %s\n" % text).encode())
        end = seek(journal, 0, 1)

    def switch(site: int, fault: int) -> bool:
        if on:
            if fault == on and end < 0:
                note("0")
            return fault == on
        count = counts.get(site, 0)
        if site and count <= 20000:
            counts[site] = count + 1
            try:
                if seek(journal, 0, 2) != end:
                    noted.clear()
                if count == 20000 or site not in noted:
                    noted.add(site)
                    note("%d always" % site if count == 20000 else str(site))
            except OSError:  # the code has closed every file, as a daemon does
                pass
        return False

    load()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=load)
    return switch


try:
    module["__gate__"] = make({folder})
except OSError:
    module["__gate__"] = lambda site, fault: False
