def text_of(cell):
    return "".join(span if isinstance(span, str) else span[0] for span in cell.spans)


def texts(sheet):
    return [text_of(cell) for [cell] in sheet.rows(range(len(sheet)))]
