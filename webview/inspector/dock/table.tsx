import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatInteger } from '../../../extension/base/text';
import { Link } from '../panels/link';
import { scrollWithin } from './scroll';

interface Props<Row> {
  label: string;
  /** The first holds names, and the others figures. */
  columns: string[];
  rows: Row[];
  cells: (row: Row) => ComponentChildren[];
  /** Is marked, and brought into view. */
  current?: Row;
}

const pageSize = 100;

/** Shows a page of its rows at a time, since there may be one for each node. */
export function Table<Row>({ label, columns, rows, cells, current }: Props<Row>): VNode {
  const [wanted, setWanted] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const page = Math.max(0, Math.min(wanted, Math.ceil(rows.length / pageSize) - 1));
  const [first, end] = [page * pageSize, Math.min(rows.length, (page + 1) * pageSize)];

  useLayoutEffect(() => {
    const index = current === undefined ? -1 : rows.indexOf(current);
    if (index >= 0) setWanted(Math.floor(index / pageSize));
  }, [current]);
  useLayoutEffect(() => {
    scrollWithin(list.current, list.current?.querySelector('tr[aria-current="true"]'));
  }, [current, page]);

  return (
    <div ref={list} class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(first, end).map((row, index) => (
            <tr key={first + index} aria-current={row === current}>
              {cells(row).map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > pageSize && (
        <p class="pager">
          <Link disabled={page === 0} onClick={() => setWanted(page - 1)}>
            Previous
          </Link>
          {first + 1}–{end} of {formatInteger(rows.length)}
          <Link disabled={end === rows.length} onClick={() => setWanted(page + 1)}>
            Next
          </Link>
        </p>
      )}
    </div>
  );
}
