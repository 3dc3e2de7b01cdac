//! Measures a workbook before it is parsed, since a small archive can stand for a huge sheet.

use std::io::{self, BufReader, Cursor, Read};

use ordrank::{Context, Error, Result};
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{CELLS, damaged, too_large};
use crate::{Format, limits};

/// The format of the workbook in `bytes`, if it is within the limits.
pub(super) fn inspect(bytes: &[u8], cx: &Context) -> Result<Format> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        // The sizes that an archive declares can lie.
        let mut part = archive.by_index(index).map_err(damaged)?;
        while let read @ 1.. = io::copy(&mut part.by_ref().take(1 << 22), &mut io::sink()).map_err(damaged)? {
            unpacked += read;
            limits::check_unpacked(bytes.len() as u64, unpacked)?;
            cx.check()?;
        }
    }
    if let Ok(content) = archive.by_name("content.xml") {
        return check_repeats(content).map(|()| Format::Ods);
    }
    if archive.index_for_name("xl/workbook.bin").is_some() {
        return Err(Error::input("this is a binary xlsb workbook; save it as xlsx or CSV"));
    }
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Error::input("this is a zip archive, not a workbook; unpack it, or use gzip"));
    }
    Ok(Format::Xlsx)
}

/// An ods file can repeat a row or a cell any number of times, and all its sheets are laid out in full when it opens.
fn check_repeats(content: impl Read) -> Result<()> {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(content)), Vec::new());
    let (mut earlier, mut rows, mut columns, mut height, mut width) = (0_u64, 0_u64, 0_u64, 0_u64, 0_u64);
    let (mut row_copies, mut copies, mut text) = (1, 1, 0_u64);
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer).map_err(damaged)?;
        let mut is_filled = false;
        match &event {
            // A cell takes four numbers' room, and a sheet is copied once.
            Event::Eof => return limits::check_memory(((earlier + height * width) * 8 + text / 4) as usize),
            Event::Text(cell) => text = text.saturating_add((cell.len() as u64).saturating_mul(copies)),
            Event::Start(tag) | Event::Empty(tag) => match tag.name().as_ref() {
                "table:table" => (earlier, rows, height, width) = (earlier + height * width, 0, 0, 0),
                "table:table-row" => {
                    row_copies = count(tag, "table:number-rows-repeated");
                    (rows, columns) = (rows + row_copies, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let column_copies = count(tag, "table:number-columns-repeated");
                    (columns, copies) = (columns + column_copies, row_copies * column_copies);
                    is_filled = ["office:value", "table:formula", "-value="].iter().any(|name| tag.contains(name));
                    text = text.saturating_add((tag.len().saturating_sub(256) as u64).saturating_mul(copies));
                }
                "text:s" => text = text.saturating_add(count(tag, "text:c").saturating_mul(copies)),
                _ => {}
            },
            _ => {}
        }
        if is_filled {
            (height, width) = (rows, width.max(columns));
        }
        if height.saturating_mul(width).saturating_add(earlier) > CELLS as u64 || text > super::TEXT_BYTES as u64 {
            return Err(too_large());
        }
    }
}

/// An attribute that counts repeats or spans, and is one if absent.
pub(super) fn count(tag: &BytesStart<'_>, name: &str) -> u64 {
    let attribute = tag.try_get_attribute(name).ok().flatten();
    attribute.and_then(|count| count.value.parse::<u64>().ok()).unwrap_or(1).min(1 << 31)
}
