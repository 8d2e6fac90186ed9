"""Small PDF and Office files, written from their specifications."""

import io
import zipfile

import xlsxwriter

_OFFICE = "http://schemas.openxmlformats.org"


def pdf(*pages, title="", bookmark=None, trailer=""):
    """Each page is a list of lines in Latin-1. `bookmark` is the text of a heading on the first page."""
    kids = " ".join(f"{6 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{'/Outlines 4 0 R' if bookmark else ''}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title})>>",
        "<</First 5 0 R/Last 5 0 R>>",
        f"<</Title({bookmark})/Parent 4 0 R/Dest[6 0 R/Fit]>>",
    ]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for lines in pages:
        stream = "BT /F 10 Tf 14 TL 40 780 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources{font}{contents}>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    out, offsets = "%PDF-1.4\n", ""
    for number, text in enumerate(objects, 1):
        offsets += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{text}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{offsets}trailer\n<</Size {size}/Root 1 0 R/Info 3 0 R{trailer}>>\n"
    return f"{out}{table}startxref\n{len(out)}\n%%EOF\n".encode("latin-1")


def locked_pdf():
    """No password, not even the empty one, fits these keys."""
    keys = f"/Encrypt<</Filter/Standard/V 1/R 2/P -44/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<00><00>]"
    return pdf(["Nobody can read this line."], trailer=keys)


def paragraph(text, bold=False):
    return f"<w:p><w:r>{'<w:rPr><w:b/></w:rPr>' * bold}<w:t>{text}</w:t></w:r></w:p>"


def docx(*parts):
    """Each part is WordprocessingML, such as `paragraph` gives."""
    main_type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
        f'<Override PartName="/word/document.xml" ContentType="{main_type}"/></Types>',
        "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship Id="r1" '
        f'Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>",
        "word/document.xml": f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main">'
        f"<w:body>{''.join(parts)}</w:body></w:document>",
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return out.getvalue()


def xlsx(rows):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return out.getvalue()
