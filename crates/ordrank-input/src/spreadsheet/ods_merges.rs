//! The merged cells of an ods sheet, which calamine does not report.

use std::io::{BufReader, Cursor};

use calamine::Dimensions;
use ordrank::Result;
use quick_xml::XmlVersion;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::archive::count;
use super::damaged;

/// The regions of `sheet` that span several rows.
pub(super) fn find(bytes: &[u8], sheet: &str) -> Result<Vec<Dimensions>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let content = BufReader::new(archive.by_name("content.xml").map_err(damaged)?);
    let (mut xml, mut buffer, mut regions) = (quick_xml::Reader::from_reader(content), Vec::new(), Vec::new());
    let (mut is_wanted, mut row, mut next_row, mut column) = (false, 0, 0, 0);
    let place = |row: u64, column: u64| [row, column].map(|at| u32::try_from(at).unwrap_or(u32::MAX)).into();
    loop {
        buffer.clear();
        let tag = match xml.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Eof => return Ok(regions),
            Event::Start(tag) | Event::Empty(tag) => tag,
            _ => continue,
        };
        match tag.name().as_ref() {
            "table:table" if is_wanted => return Ok(regions),
            "table:table" => {
                let name = tag.try_get_attribute("table:name").map_err(damaged)?;
                is_wanted = name
                    .is_some_and(|name| name.normalized_value(XmlVersion::Implicit1_0).is_ok_and(|name| name == sheet));
            }
            "table:table-row" if is_wanted => {
                (row, column) = (next_row, 0);
                next_row += count(&tag, "table:number-rows-repeated");
            }
            "table:table-cell" | "table:covered-table-cell" if is_wanted => {
                let [height, width] =
                    ["table:number-rows-spanned", "table:number-columns-spanned"].map(|name| count(&tag, name));
                if height > 1 {
                    regions
                        .push(Dimensions::new(place(row, column), place(row + height - 1, column + width.max(1) - 1)));
                }
                column += count(&tag, "table:number-columns-repeated");
            }
            _ => {}
        }
    }
}
